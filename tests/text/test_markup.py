import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.text.markup import decode_markup, spell_scripts


def to_text(markup):
    """Decodes markup in which `{x}` is short for `<sup>x</sup>`, unless it is TeX."""
    if "$" not in markup:
        markup = markup.replace("{", "<sup>").replace("}", "</sup>")
    return spell_scripts(decode_markup(markup))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("3 x 10{7} cells, 5x10{-3}, 10 {4}, 10{5}CFU", "3 x 10^7 cells, 5x10^-3, 10^4, 10^5CFU"),
        ("10{3}-10{5} and 10{−}{8}", "10^3-10^5 and 10^−8"),
        ("2{-ΔΔCt}, 1.5{2}, the 2{nd}, 0.05{*}", "2^-ΔΔCt, 1.5^2, the 2nd, 0.05*"),
        ("CD4{+}CD25{high}, Mg{2+}, Ca{2}{+}, Nf1{-/-}", "CD4+CD25high, Mg2+, Ca2+, Nf1-/-"),
        ("kg/m{2}, 9 mm{3}, R{2}, χ{2}, min{-1}", "kg/m2, 9 mm3, R2, χ2, min-1"),
        ("Tyr{705}, N{6}-methyl, Cr{51}", "Tyr705, N6-methyl, Cr51"),
        ("with {18}F, [{3}H], and {68} Ga, {99m}Tc", "with 18F, [3H], and 68 Ga, 99mTc"),
        ("H<sub>2</sub>{18}O, PO<sub>4</sub>{3-}", "H2 18O, PO4^3-"),
        ("HIV-1<sub>89.6</sub>, log<sub>2</sub>8", "HIV-1_89.6, log2 8"),
        ("warfarin{3} or heparin {4–6,9}.", "warfarin [3] or heparin [4–6,9]."),
        ("IL-6{12}, p53{2}, TNF{8} in 2010{4}", "IL-6 [12], p53 [2], TNF [8] in 2010 [4]"),
        ("vitamin D{12}, (ADP){14}, gout.{1} In", "vitamin D [12], (ADP) [14], gout. [1] In"),
        ("Aspirin{a}, Taxol{TM}, Taxol{®}", "Aspirin^a, Taxol™, Taxol®"),
        ('<i class="x">E. coli</i><br/>TNF-&#945; &amp;lt; &agr;', "E. coli TNF-α < α"),
        ("&lt;b&gt;Aim&lt;/b&gt;", "Aim"),
        ("a<b>c, p<0.05, R&D; <x>y</x>", "a<b>c, p<0.05, R&D; <x>y</x>"),
        (r"IFN-$\gamma$, $$\upbeta$$-actin", "IFN-γ, β-actin"),
        (r"$\text{Ca}^{2+}$ at $2\times10^{-6}$", "Ca2+ at 2×10^-6"),
        (r"${}^{13}\mathrm{C}$, $\mathbf{CO}_2$, $\frac{1}{2}$", "13C, CO2, 1/2"),
        ("US$5 to US$9", "US$5 to US$9"),
    ],
)
def test_markup_becomes_text(markup, text):
    assert to_text(markup) == text


PARTS = ["{", "}", "<sub>", "</sub>", "1", "10", "a", "F", " ", ".", "[", "-", "&#1;", "\\frac"]


@given(st.lists(st.sampled_from([*PARTS, "$", "^", "_"])).map("".join))
def test_no_mark_is_left_in_the_text(markup):
    assert to_text(markup).isprintable()


@given(st.text("ab F-", max_size=5), st.integers(0, 999), st.integers(0, 999))
def test_a_raised_number_never_joins_another(word, base, power):
    assert f"{base}{power}" not in to_text(f"{word}{base}{{{power}}}")
