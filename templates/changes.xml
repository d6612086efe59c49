<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ site.base_url }}{{ routes.CHANGES }}</id>
<title>Changes on {{ site.name }}</title>
<subtitle>What an independent mirror of Pith added, updated and removed. The times are the mirror's own word.</subtitle>
<author><name>{{ site.name }}</name></author>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ site.base_url }}{{ route }}"/>
<link rel="alternate" type="text/html" href="{{ site.base_url }}{{ routes.CHANGES }}"/>
{% for change in changes %}
<entry>
<id>{{ site.base_url }}{{ routes.CHANGES }}#{{ change.number }}-{{ change.suffix }}</id>
<title type="text">{{ change.logged.happening }}: {{ change.record.title.text if change.record else "arXiv:" ~ change.arxiv }}</title>
<updated>{{ change.logged.at }}</updated>
<link rel="alternate" type="text/html" href="{{ site.base_url }}{{ change.record.route if change.record else routes.CHANGES }}"/>
{% for what in change.logged.what %}
<category term="{{ what }}"/>
{% endfor %}
<summary type="text">{{ change.description }}.{% for text in change.texts %} {{ text }}{% endfor %} Recorded {{ change.logged.when }}, by the mirror's own word.</summary>
</entry>
{% endfor %}
</feed>
