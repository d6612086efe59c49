"""Stand-ins for arXiv's OAI-PMH service and its snapshot. They share no code with the product."""

import contextlib
import json
from datetime import datetime
from email.utils import format_datetime
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from xml.sax.saxutils import escape

from .hosts import file_host

OWN_GROUPS = ("cs", "econ", "eess", "math", "q-bio", "q-fin", "stat")
# These facts, the order of lists and the refusals are those of arXiv's own server.
EARLIEST = "2005-09-16"
RETIRED = dict(
    pair.split(">")
    for pair in """cmp-lg>cs.CL adap-org>nlin.AO comp-gas>nlin.CG chao-dyn>nlin.CD solv-int>nlin.SI
    patt-sol>nlin.PS alg-geom>math.AG dg-ga>math.DG funct-an>math.FA q-alg>math.QA
    mtrl-th>cond-mat.mtrl-sci supr-con>cond-mat.supr-con acc-phys>physics.acc-ph
    ao-sci>physics.ao-ph atom-ph>physics.atom-ph bayes-an>physics.data-an chem-ph>physics.chem-ph
    plasm-ph>physics.plasm-ph""".split()
)
TWO_NAMES = [
    *(("math.MP", "math-ph"), ("stat.TH", "math.ST"), ("math.IT", "cs.IT")),
    *(("q-fin.EC", "econ.GN"), ("cs.SY", "eess.SY"), ("cs.NA", "math.NA")),
]


def metadata_of(paper, **changes):
    """A `Paper` in the snapshot's shape. `changes` can give it a byline (`authors`) or a `doi`."""
    created = format_datetime(datetime.fromisoformat(paper.submitted_at), usegmt=True)
    later = "Mon, 7 Dec 2026 10:00:00 GMT"
    return {
        "id": paper.arxiv_id,
        "submitter": "Submitter S",
        "authors": paper.authors,
        "title": paper.title,
        "comments": "9 pages",
        "journal-ref": None,
        "doi": None,
        "categories": " ".join(paper.categories),
        "license": paper.licence or None,
        "abstract": f"  {paper.abstract}\n",
        "versions": [
            {"version": f"v{number}", "created": created if number == 1 else later}
            for number in range(1, paper.version + 1)
        ],
        "update_date": "2026-12-07",
    } | {name.replace("journal_ref", "journal-ref"): value for name, value in changes.items()}


def snapshot_line(paper, **changes):
    return json.dumps(metadata_of(paper, **changes)) + "\n"


def snapshot_of(papers):
    return "".join(map(snapshot_line, papers))


class Arxiv:
    """The service at `url`. `queries` has each request's parameters, and `host.times` its time.

    Each item of `replies` answers one request in the service's place: bytes, which are sent with
    HTTP 200, a function of the request, or None to let the service answer that one.
    """

    def __init__(self, host):
        self.host, self.url = host, host.url
        self.today = "2026-08-13"
        self.page_size = 1000
        self.queries = []
        self.replies = []
        self._records = {}
        self._generation = 0
        host.on_missing = self._answer

    def add(self, *papers, **changes):
        """Add or replace papers, as changed today. `changes` are those of `metadata_of`."""
        for paper in papers:
            self._records[paper.arxiv_id] = self.today, metadata_of(paper, **changes), False

    def delete(self, paper):
        self._records[paper.arxiv_id] = self.today, metadata_of(paper), True

    def expire_tokens(self):
        self._generation += 1

    def error(self, code, message="Something is wrong."):
        return self.envelope(f'<error code="{code}">{escape(message)}</error>')

    def envelope(self, body):
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">\n'
            f"<responseDate>{self.today}T14:39:02Z</responseDate>\n"
            f"<request>{self.url}</request>\n{body}</OAI-PMH>"
        ).encode()

    def _answer(self, request):
        address = urlsplit(request.path)
        if address.path != self.host.base_path:
            return request.answer(404)
        self.queries.append(query := dict(parse_qsl(address.query, keep_blank_values=True)))
        reply = self.replies.pop(0) if self.replies else None
        if callable(reply):
            return reply(request)
        body = self._reply(**query) if reply is None else reply
        return request.answer(200, body, {"Content-Type": "text/xml"})

    def _reply(self, verb="", **query):
        if verb == "ListRecords" and set(query) == {"resumptionToken"}:
            query = dict(parse_qsl(unquote(query["resumptionToken"])))
            if query.pop("generation", None) != str(self._generation):
                return self.error("badResumptionToken")
            return self._list(int(query.pop("skip")), query)
        if query.pop("metadataPrefix", None) != "arXivRaw":
            return self.error("cannotDisseminateFormat")
        if verb == "ListRecords" and set(query) <= {"set", "from"} and all(query.values()):
            return self._list(0, query)
        if verb == "GetRecord" and set(query) == {"identifier"}:
            if record := self._records.get(query["identifier"].removeprefix("oai:arXiv.org:")):
                return self.envelope(f"<GetRecord>{_record_xml(*record)}</GetRecord>")
            return self.error("idDoesNotExist")
        return self.error("badArgument")

    def _list(self, skip, query):
        if not EARLIEST <= query.get("from", EARLIEST) <= self.today:
            return self.error("badArgument", "The start date is too early or too late.")
        if query.get("set", "").removeprefix("physics:") in RETIRED:
            return self.error("badArgument", "Set does not exist")
        in_order = sorted(self._records.values(), key=lambda record: (record[0], record[1]["id"]))
        found = [
            (day, metadata, is_deleted)
            for day, metadata, is_deleted in in_order
            if day >= query.get("from", "")
            and ("set" not in query or query["set"] in _sets(metadata))
        ]
        if not found:
            return self.error("noRecordsMatch")
        end = skip + self.page_size
        body = "".join(_record_xml(*record) for record in found[skip:end])
        if end < len(found):
            token = quote(urlencode(query | {"skip": end, "generation": self._generation}))
            body += f"<resumptionToken>{token}</resumptionToken>"
        elif skip:
            body += "<resumptionToken/>"
        return self.envelope(f"<ListRecords>{body}</ListRecords>")


@contextlib.contextmanager
def arxiv_service():
    with file_host(Path(__file__).with_name("no-such-folder"), "/oai") as host:
        yield Arxiv(host)


def _sets(metadata):
    own = {RETIRED.get(name, name) for name in metadata["categories"].split()}
    for category in own.union(*(pair for pair in TWO_NAMES if own.intersection(pair))):
        archive = category.partition(".")[0]
        group = archive if archive in OWN_GROUPS else "physics"
        yield from (group, f"{group}:{archive}", f"{group}:{category.replace('.', ':')}")


def _record_xml(day, metadata, is_deleted):
    header = f"<identifier>oai:arXiv.org:{metadata['id']}</identifier><datestamp>{day}</datestamp>"
    if is_deleted:
        return f'<record><header status="deleted">{header}</header></record>\n'
    fields = "".join(
        f"<{name}>{escape(value)}</{name}>"
        for name, value in metadata.items()
        if isinstance(value, str) and name != "update_date"
    )
    versions = "".join(
        f'<version version="{item["version"]}"><date>{item["created"]}</date></version>'
        for item in metadata["versions"]
    )
    raw = f'<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/">{fields}{versions}</arXivRaw>'
    return f"<record><header>{header}</header><metadata>{raw}</metadata></record>\n"
