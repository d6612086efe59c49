"""Formulas, with the texts that a page draws for them, parted by spaces. Python and the browser
are both held to these tables."""

FAITHFUL = [
    (r"$\Delta \geq 0.35$", "Δ ≥ 0.35"),
    (r"$\frac12 < 10^{-3}$", "1 2 < 10 − 3"),
    (r"$x^2_1 \ne \sqrt[3]{4}$", "x 1 2 ≠ 4 3"),
    (r"$\mathbf{12} \not\leq 1\,000$", "𝟏𝟐 ≰ 1 000"),
    (r"$\left< 1, \ldots, 9 \right.$", "⟨ 1 , . . . , 9"),
    (r"$\vec{1} \thicksim 2$", "1 → ∼ 2"),
    (r"$a \hspace{2pt} b$", "a b"),
    (r"\begin{equation}a=1\end{equation}", "a = 1"),
]
MISDRAWN = [
    (r"$\Delta \geq 0.35$", "Δ ≥ 9.99"),
    (r"$\Delta \geq 0.35$", "Δ ≤ 0.35"),
    (r"$\Delta \geq 0.35$", "Δ ≱ 0.35"),
    (r"$\Delta \geq 0.35$", "Δ ≥ 0 35"),
    (r"$\Delta \geq 0.35$", "Δ ≥ − 0.35"),
    (r"$\Delta \geq 0.35$", ""),
    (r"$1 < x < 2$", "2 < x < 1"),
    (r"$10^3$", "103"),
    (r"$10^{-3}$", "10 3"),
    (r"$\frac{1}{2}$", "− 1 2"),
    (r"$a \not= b$", "a = b"),
    (r"$\sum 1$", "∑ 1 1"),
    (r"$x^2_1 > 0$", "x 1 2 < 0"),
    (r"$\sum x^2_1$", "∑ x 1 2 2"),
    (r"$\textcolor{red}{1}$", "2"),
]
