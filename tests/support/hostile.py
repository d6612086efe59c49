"""A mirror in which every field that may hold text holds an attack."""

from .corpus import reviewed
from .signer import SIGNER, Paper

ATTACK = (
    "hostile <script>alert(1)</script><img src=x onerror=alert(2)> \"'><mark>&amp; ]]> {{ 7*7 }} "
    r"$\text{<img src=x onerror=alert(3)>}$ $\href{javascript:alert(4)}{x}$ \input{/etc/passwd} "
    "}, author = {Injected}} @misc{x, \x00\x08\x1b\uffff % end"
)


def hostile_paper(arxiv_id):
    return Paper(arxiv_id, 1, ATTACK, ATTACK, ATTACK, (ATTACK, "../../x"), licence="javascript:1")


def hostile_documents():
    bundle = reviewed(hostile_paper("2401.00666"), lambda: ATTACK)
    subject = hostile_paper("2401.00667")
    events = [
        SIGNER.event(subject, kind, {ATTACK: [ATTACK]}, signer_id=ATTACK, prev_event=ATTACK)
        for kind in (ATTACK, "correction", "storage_attestation")
    ]
    odd = SIGNER.bundle(subject, events, merge_version=ATTACK)
    return bundle, odd, SIGNER.record(hostile_paper("2401.00668"))
