"""Identifiers as people type them, with what each means. Python and the browser share this."""

SUFFIX = "RN364QGB5BOP63WVSRSBO6VNWV"

TYPED = {
    "2402.13499": "arXiv:2402.13499",
    "  ARXIV: 2402.13499 V2 ": "arXiv:2402.13499v2",
    "arXiv:0704.0001v1 [hep-ph]": "arXiv:0704.0001v1",
    "hep-th/9807195v2": "arXiv:hep-th/9807195v2",
    "Math.GT/0309136": "arXiv:math/0309136",
    "doi:10.48550/arXiv.2402.13499": "arXiv:2402.13499",
    "https://doi.org/10.48550%2FARXIV.HEP-TH%2F9807195": "arXiv:hep-th/9807195",
    "https://arxiv.org/abs/2402.13499v1?context=cs#top": "arXiv:2402.13499v1",
    "arxiv.org/pdf/hep-th/9807195v2.pdf": "arXiv:hep-th/9807195v2",
    "https://www.arxiv.org/html/2402.13499/": "arXiv:2402.13499",
    "https://pith.science/pith/2402.13499/integrity.json": "arXiv:2402.13499",
    f"pith:2024:{SUFFIX}": f"pith:{SUFFIX}",
    "Pith: rn36 4qgb": "pith:RN364QGB",
    SUFFIX[:12]: f"pith:{SUFFIX[:12]}",
    SUFFIX[:19].lower(): f"pith:{SUFFIX[:19]}",
    f"https://www.pith.science/pith/{SUFFIX}/bundle.json": f"pith:{SUFFIX}",
    f"https://pith.science/pith/{SUFFIX}.json": f"pith:{SUFFIX}",
    "https://pith.science/paper/RN364QGB": "pith:RN364QGB",
    f"https://pith.science/api/pith-number/{SUFFIX}/graph.json": f"pith:{SUFFIX}",
    "": None,
    "RN364": None,
    "10.1145/3581784.3607062": None,
    "../../etc/passwd": None,
    "2402.134": None,
}
