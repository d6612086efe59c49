<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ site.base_url }}{{ page }}</id>
<title>{{ name }} · {{ site.name }}</title>
<subtitle>{{ description or "The newest papers and findings in a collection on an independent mirror of Pith." }}</subtitle>
<author><name>{{ site.name }}</name></author>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ site.base_url }}{{ route }}"/>
<link rel="alternate" type="text/html" href="{{ site.base_url }}{{ page }}"/>
{% for finding in findings %}
<entry>
<id>{{ finding.id }}</id>
<title type="text">{{ "Finding withdrawn" if finding.is_withdrawn else "Finding" }}: {{ finding.record.title.text }}</title>
<updated>{{ finding.updated }}</updated>
<link rel="alternate" type="text/html" href="{{ site.base_url }}{{ finding.record.route }}#findings"/>
<summary type="text">{{ finding.text }}</summary>
</entry>
{% endfor %}
{% include "_entries.xml" %}
</feed>
