"""Texts and their search terms. Python and the browser are both held to this table."""

TERMS = {
    "Deep, residual LEARNING!": "deep residual learning",
    "AdS/CFT in d=4 (non-linear)": "ads cft in d 4 non linear",
    "T_c of L^2": "t c of l 2",
    "Sørensen Łukasz Weiß Yıldız İzmir STRAẞE": "sorensen lukasz weiss yildiz izmir strasse",
    "Cristóbal Vrgoč Erdős Biệx Æther Œuvre Đà": "cristobal vrgoc erdos biex aether oeuvre da",
    "Mu\u0308ller ﬁnite": "muller finite",
    "β decay of ΛCDM, Hα and 5 µm": "beta decay of lambda cdm h alpha and 5 mu m",
    "ππ ϵ ϕ Σ": "pi pi epsilon phi sigma",
    "ΟΔΟΣ οδός": "οδοσ οδοσ",
    "NH₃ W⁺ x² ℝ 𝔥 ½": "nh3 w x2 r h 1 2",
    "Ёлка 量子ab計算 हिन्दी ٣": "елка 量 子 ab 計 算 हनद ٣",
    "O’Brien's <b>__proto__</b> 😀\x00\ufffd": "o brien s b proto b",
    "C++11, C# and Δ⁺⁺": "c plusplus 11 c sharp and delta plusplus",
    "a" * 50: "a" * 40,
    "𐐀" * 50: "𐐨" * 40,
    " ": "",
}
