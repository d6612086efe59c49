r"""Standard LaTeX for the macros that many authors define alike, such as \R and \GeV."""

import re
from string import ascii_letters, ascii_uppercase

from .syntax import MACRO

_OPERATORS = (
    "Ad AdS Alb Ann Aut Br Cl Cov Diff End Ext Frob Gal GL Gr Hilb Hom Id Ind Irr Isom Jac Ker Lie "
    "Map Mod Out PGL Pic Proj PSL PSU Rep Res Ric SL SO Sp Spec Spin SU Sym Tor Tr Var Vol ad "
    "codim coker colim conv depth diag diam dist grad id im ind lcm ord poly polylog rank rk sgn "
    "sign supp tr vol"
)
_UNITS = "eV meV keV MeV GeV TeV pc kpc Mpc Gpc cm km yr Myr Gyr Hz kHz MHz GHz Jy mJy erg"
_FONT_PREFIXES = {
    "mathbb": ("bb", "Bbb"),
    "mathcal": ("c", "cal", "mc", "scr"),
    "mathfrak": ("frak",),
}
# Other names for a standard macro. The first word of each line is the standard one.
_SYNONYMS = r"""
    mathbb mathbbm mathds Bbb
    mathfrak frak
    mathcal mathscr EuScript
    boldsymbol bm pmb
    mathbf bold
    text mbox hbox
    frac nicefrac
    tilde Tilde
    hat Hat
    bar Bar
    lesssim lsim simlt ltsim
    gtrsim gsim simgt gtsim
    sim thicksim
    approx thickapprox
    ldots dotsc dotso
    cdots dotsb dotsm dotsi
    varepsilon eps veps
    varphi vphi
    lambda lam
    Lambda Lam
    omega om
    Omega Om
    odot sun Sun
    oplus earth Earth
    vert arrowvert
    displaystyle ds
"""

# The standard LaTeX for each macro, by its name without the backslash.
ALIASES = {
    **{name: rf"{{\mathbb{{{name[0]}}}}}" for c in "CFKNQRTZ" for name in (c, c + c)},
    **{c + c: rf"{{\mathbb{{{c}}}}}" for c in "EHP"},
    **{"b" + c: rf"{{\mathbb{{{c}}}}}" for c in "CNQRZ"},
    **{name: rf"{{\mathbb{{{name}}}}}" for name in ("CP", "RP")},
    **{
        prefix + letter: rf"{{\{font}{{{letter}}}}}"
        for font, prefixes in _FONT_PREFIXES.items()
        for prefix in prefixes
        for letter in (ascii_letters if font == "mathfrak" else ascii_uppercase)
    },
    **{name: rf"\operatorname{{{name}}}" for name in _OPERATORS.split()},
    **{name: rf"{{\mathrm{{{name}}}}}" for name in _UNITS.split()},
    **{name.lower(): rf"{{\mathrm{{{name}}}}}" for name in ("keV", "GeV", "TeV")},
    **{
        name: f"\\{standard}"
        for standard, *names in map(str.split, _SYNONYMS.strip().splitlines())
        for name in names
    },
    **{
        name: rf"{{{letter}_\odot}}"
        for letter in "LMRZ"
        for body in ("sun", "sol", "solar", "odot")
        for name in (letter + body, letter.lower() + body)
    },
    **dict.fromkeys(("degr", "degree", "arcdeg"), r"{^\circ}"),
    **dict.fromkeys(("nonumber", "notag", "xspace", "ensuremath", "protect", "relax"), "{}"),
    "arcmin": r"{^\prime}",
    "arcsec": r"{^{\prime\prime}}",
    "kms": r"{\mathrm{km/s}}",
    "micron": r"{\mu\mathrm{m}}",
    "AA": r"{\text{\AA}}",
    "lt": "<",
    "gt": ">",
}

_MACRO = re.compile(rf"{MACRO}|\\.")


def in_standard_latex(formula: str) -> str:
    """Replace each macro of a formula that is in ALIASES with its standard LaTeX."""
    return _MACRO.sub(lambda match: ALIASES.get(match[0][1:], match[0]), formula)
