<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ site.base_url }}</id>
<title>{{ site.name }}</title>
<subtitle>The newest editions on an independent mirror of Pith.</subtitle>
<author><name>{{ site.name }}</name></author>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ site.base_url }}{{ route }}"/>
<link rel="alternate" type="text/html" href="{{ site.base_url }}"/>
{% for entry in entries %}
<entry>
<id>{{ entry.record.pith_number }}</id>
<title type="text">{{ entry.record.title.text }}</title>
<updated>{{ entry.updated }}</updated>
<link rel="alternate" type="text/html" href="{{ site.base_url }}{{ entry.record.route }}"/>
<category term="{{ entry.record.category }}"/>
<summary type="text">arXiv:{{ entry.record.arxiv }}, {{ "verified" if entry.record.verified else "receipt only" }}. {{ entry.abstract }}</summary>
</entry>
{% endfor %}
</feed>
