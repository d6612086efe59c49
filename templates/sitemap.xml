<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% set base_url = site.base_url|e %}
{% for page, modified in urls %}
<url><loc>{{ base_url }}{{ page }}</loc>{% if modified %}<lastmod>{{ modified }}</lastmod>{% endif %}</url>
{% endfor %}
</urlset>
