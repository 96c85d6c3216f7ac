"""Which rules are findings, and the reason given for each of the others."""

import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
import scipy.stats
import shapely
from conftest import ROOT, SHARED, needs_shared, quiet, run

import spada
from benchmarks import calibration, worlds
from benchmarks.common import real_study
from benchmarks.worlds import Kind, write_world
from spada.runtime import memory

SIDE = 30
KEY = "is_a(X, zone), "
NEXT = "next_to(X, Y), is_a(Y, zone), Y \\= X"


def rule(result, antecedent, consequent):
    rules = result.rules.set_index(["antecedent", "consequent"])
    return rules.loc[KEY + antecedent, consequent]


def mine_grid(folder, lines, prolog="", *, task="level 1 support 5% confidence 40%", **columns):
    x, y = np.divmod(np.arange(SIDE**2), SIDE)
    folder.layer("zones.gpkg", shapely.box(x, y, x + 1, y + 1), code=np.arange(SIDE**2), **columns)
    head = 'layer zone from "zones.gpkg" id code\nbackground "k.pl"\n'
    return folder.mine(f"{head}{lines}\nmine rules about zone\nmax variables 2\n{task}", prolog)


def terciles(*names):
    return "".join(f"attribute {name}(zone) = {name} in 3 quantiles\n" for name in names)


@pytest.fixture
def noise():
    return iter(np.random.default_rng(0).normal(size=(9, SIDE**2)))


def test_rule_that_adds_nothing_is_redundant_and_points_to_the_simpler_one(folder):
    prolog = """
        is_a(Z, zone) :- between(1, 20, Z).
        rail(Z, V) :- ( Z =< 10 -> V = yes ; V = no ).
        park(Z, V) :- ( between(5, 9, Z) -> V = yes ; V = no ).
        dense(Z, V) :- ( Z =< 8 -> V = yes ; V = no ).
    """
    attributes = "".join(f"attribute {name}(zone)\n" for name in ("rail", "park", "dense"))
    task = "mine rules about zone\nlevel 1 support 20% confidence 80%"
    result = folder.mine(f'background "k.pl"\ntype zone\n{attributes}{task}', prolog)
    first, second = (rule(result, side, "dense(X, yes)") for side in ("rail(X, yes)", "rail(X, yes), park(X, yes)"))
    assert (first["count"], first.antecedent_count, second["count"], second.antecedent_count) == (8, 10, 4, 5)
    assert second.reason == f"redundant: rule {first.id} predicts as much" and not second.finding
    # With no neighbourhood the test is exact. The layers of 2 and 3 literals could hold 12 and 24 tests.
    exact = scipy.stats.fisher_exact([[8, 2], [0, 10]], alternative="greater").pvalue
    assert first.p_value == pytest.approx(exact * 12 * 2)


def test_real_link_is_found_once_and_its_variants_are_explained(folder, noise):
    a = next(noise)
    columns = {"a": a, "b": a + next(noise), "c": next(noise), "all": ["yes"] * SIDE**2}
    result = mine_grid(
        folder, terciles(*"abc") + "attribute all(zone) = all\nrelation next_to(zone, zone) = adjacent", **columns
    )
    link = rule(result, "a(X, high)", "b(X, high)")
    assert link.finding and pd.isna(link.reason) and link.lift_low > 1
    assert len(result.run["shown"]) == 1
    assert not (result.findings.antecedent + result.findings.consequent).str.contains(r"\b(?:c|all)\(").any()
    for antecedent, consequent in [
        ("a(X, high), c(X, low)", "b(X, high)"),
        (f"a(X, high), {NEXT}", "b(X, high)"),
        (f"{NEXT}, a(Y, high)", "b(Y, high)"),
        ("a(X, high)", "b(X, high), all(X, yes)"),
    ]:
        assert rule(result, antecedent, consequent).reason == f"redundant: rule {link.id} predicts as much"
    assert rule(result, "a(X, high)", "all(X, yes)").reason == "prevalence: the consequent is as common elsewhere"


def test_smooth_attribute_is_autocorrelation_and_is_summarised_once(folder, noise):
    smooth = scipy.ndimage.gaussian_filter(next(noise).reshape(SIDE, SIDE), 2).ravel()
    result = mine_grid(folder, terciles("a") + "relation next_to(zone, zone) = adjacent", a=smooth)
    assert rule(result, f"a(X, high), {NEXT}", "a(Y, high)").reason == "autocorrelation: a predicts itself next door"
    assert result.findings.empty
    assert "There is no finding" in result.inspect() and "Unconfirmed:" in result.inspect()
    assert result.inspect().count("such as rule") == 1


@pytest.mark.parametrize(
    ("lines", "prolog", "words"),
    [
        ("attribute a(zone) = p in 3 quantiles\nattribute b(zone) = p * p in 3 quantiles", "", "the same column"),
        (terciles("p", "q").replace("p(", "a(").replace("q(zone) = q", "b(zone) = 0 - q"), "", "shares of one total"),
        ("attribute a(zone) = p in 3 quantiles\nattribute b(zone)", "b(Z, V) :- a(Z, V).", "a background clause"),
        ("attribute a(zone) = p in 3 quantiles\nattribute b(zone) in 3 quantiles",
         "b(Z, N) :- c(Z, N).\nc(Z, N) :- a_value(Z, N).", "a background clause"),
        ("attribute a(zone) = state\nhierarchy zone: state\nattribute b(zone)",
         "b(Z, V) :- ( is_a(Z, high) -> V = high ; V = low ).", "the hierarchy"),
        ("attribute a(zone) = state\nattribute b(zone) = county\nhierarchy zone: state > county", "", "the hierarchy"),
    ],
)  # fmt: skip
def test_sides_with_one_source_are_true_by_construction(folder, lines, prolog, words):
    shares = np.round(100 * np.random.default_rng(0).dirichlet([4, 4, 1], SIDE**2), 1).T
    names = np.where(shares[0] > 50, "high", "low")
    result = mine_grid(folder, lines, prolog, p=shares[0], q=shares[1], r=shares[2], state=names, county=names)
    reason = rule(result, "a(X, high)", "b(X, high)").reason
    assert reason.startswith("true by construction") and words in reason
    assert result.findings.empty


def test_attributes_read_from_one_table_of_facts_are_not_tied(folder):
    prolog = "".join(f"is_a({n}, zone). row({n}, v{n % 2}, v{n % 2}).\n" for n in range(40))
    study = 'background "k.pl"\ntype zone\nattribute a(zone)\nattribute b(zone)\nmine rules about zone'
    assert len(folder.mine(study, prolog + "a(Z, V) :- row(Z, V, _).\nb(Z, V) :- row(Z, _, V).").findings) == 4


def test_rules_that_follow_from_the_example_background_are_by_construction(sacramento):
    rules = pd.read_csv(sacramento / "rules.csv").set_index(["antecedent", "consequent"])
    crossed = "is_a(X, tract), on_interstate(X), crosses(X, Y), is_a(Y, road)"
    assert rules.reason[crossed, "is_a(Y, 'Interstate')"].startswith("true by construction")
    assert (rules.reason.str.startswith("untestable") == rules.lift.isna()).all()
    assert (rules.p_value.isna() == rules.lift.isna()).all()
    assert (rules.p_value[rules.finding] <= 0.05).all() and (rules.finding == rules.reason.isna()).all()


@pytest.mark.parametrize(
    ("line", "left"), [("known a, b", set()), ("known a => b", {"b"}), ("known a = high => b", {"a", "b"})]
)
def test_declared_link_is_no_finding(folder, noise, line, left):
    a = next(noise)
    result = mine_grid(
        folder, terciles(*"ab"), a=a, b=a + next(noise), task=f"level 1 support 5% confidence 50%\n{line}"
    )
    assert rule(result, "a(X, high)", "b(X, high)").reason == "known: declared on line 9 of the study"
    assert {side[len(KEY)] for side in result.findings.antecedent} == left


def test_concept_is_a_finding_only_where_it_beats_its_parent(folder):
    """Zones on any road are rich. Only those on a motorway are noisy."""
    chance, facts = np.random.default_rng(0), ["kind_of(motorway, road). kind_of(lane, road)."]
    for n in range(600):
        kind = [None, "motorway", "lane"][n % 3]
        facts += [f"is_a(z{n}, zone)."] + ([f"is_a(r{n}, {kind}). crosses(z{n}, r{n})."] if kind else [])
        facts += [f"rich(z{n}, {'yes' if chance.random() < (0.8 if kind else 0.2) else 'no'})."]
        facts += [f"noisy(z{n}, {'yes' if chance.random() < (0.8 if kind == 'motorway' else 0.2) else 'no'})."]
    study = """
        background "k.pl"
        type zone
        type road
        attribute rich(zone)
        attribute noisy(zone)
        relation crosses(zone, road)
        mine rules about zone
        level 1 support 10% confidence 60%
        level 2 support 10% confidence 60%
    """
    result = folder.mine(study, "\n".join(facts))
    general = rule(result, "crosses(X, Y), is_a(Y, road)", "rich(X, yes)")
    assert general.finding and rule(result, "crosses(X, Y), is_a(Y, motorway)", "noisy(X, yes)").finding
    assert rule(result, "crosses(X, Y), is_a(Y, motorway)", "rich(X, yes)").reason == (
        f"redundant: rule {general.id} predicts as much"
    )


def test_link_to_a_relation_is_not_taken_for_autocorrelation(folder, noise):
    stops = shapely.points(np.random.default_rng(1).uniform(0, SIDE, (18, 2)))
    x, y = np.divmod(np.arange(SIDE**2), SIDE)
    is_near = shapely.dwithin(shapely.box(x, y, x + 1, y + 1), shapely.multipoints(stops), 2)
    folder.layer("stops.gpkg", stops)
    lines = terciles("a") + 'layer stop from "stops.gpkg"\nrelation near(zone, stop) = within 2 m'
    result = mine_grid(folder, lines, a=1.5 * is_near + next(noise))
    assert rule(result, "near(X, Y), is_a(Y, stop)", "a(X, high)").p_value < 1e-6


def test_random_toll_is_no_finding_though_large_zones_have_more_chances_of_one(folder):
    chance, facts = np.random.default_rng(0), []
    for n in range(900):
        facts += [f"is_a(z{n}, zone). size(z{n}, {'large' if n % 2 else 'small'})."]
        for road in (f"r{n}_{k}" for k in range(6 if n % 2 else 1)):
            facts += [f"is_a({road}, road). crosses(z{n}, {road}). toll({road}, {chance.choice(['yes', 'no', 'no'])})."]
    study = 'background "k.pl"\ntype zone\ntype road\nattribute size(zone)\nattribute toll(road)\n'
    study += "relation crosses(zone, road)\nmine rules about zone\nlevel 1 support 10% confidence 60%"
    found = rule(folder.mine(study, "\n".join(facts)), "crosses(X, Y), is_a(Y, road), toll(Y, yes)", "size(X, large)")
    assert found.p_value < 1e-6 and found.reason == "prevalence: both sides favour objects with many neighbours"


@pytest.mark.parametrize("seed", range(len(calibration.NULL)), ids=map(str, calibration.NULL))
def test_null_world_has_strong_rules_and_no_finding(seed, tmp_path):
    result = spada.mine(write_world(calibration.NULL[seed], seed, tmp_path), progress=quiet)
    assert len(result.rules) > 100 and result.findings.empty


def test_textbook_test_would_have_been_fooled(tmp_path):
    rules = spada.mine(write_world(Kind(smoothness=3), 2, tmp_path), progress=quiet).rules
    unrelated = rules[rules.reason == "not significant"]
    assert scipy.stats.chi2.sf(unrelated.chi_squared.max(), 1) * len(rules) < 1e-6


@pytest.mark.parametrize(
    "kind", [k for k in calibration.PLANTED if k.smoothness <= 3], ids=lambda k: f"{k.planted}, {k}"
)
def test_planted_link_is_found_and_nothing_rides_on_it(kind, tmp_path):
    findings = calibration.findings_of(kind, 0, tmp_path)
    assert calibration.has_planted_link(kind, findings) and not calibration.has_stray_part(findings)


def test_unrelated_value_on_a_neighbour_does_not_pass_for_a_count_of_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(worlds, "SIDE", 150)
    study = write_world(Kind(smoothness=0, planted="neighbour"), 0, tmp_path)
    rules = spada.mine(study, progress=quiet).rules
    assert rules.reason.str.contains("many neighbours").any()
    assert rules.finding.any() and not calibration.has_stray_part(rules[rules.finding])


def test_verdicts_do_not_depend_on_row_order_or_memory(tmp_path, monkeypatch):
    import geopandas

    study = write_world(Kind("uneven", 2, gaps="scattered", roads=True, levels=2, planted="road"), 0, tmp_path)
    first = spada.mine(study, progress=quiet).rules
    for name in ("zones.fgb", "roads.fgb"):
        geopandas.read_file(tmp_path / name).sample(frac=1, random_state=0).to_file(tmp_path / name, SPATIAL_INDEX="NO")
    monkeypatch.setattr(memory, "MOST_SPARE_BYTES", 100_000)
    pd.testing.assert_frame_equal(spada.mine(study, progress=quiet, jobs=1).rules, first, check_exact=True)
    assert first.finding.any()


def test_shell_leads_with_the_findings(sacramento):
    shown = run("shell", sacramento, stdin="rules.\nrules([\\+ finding, top(1)]).\n").stdout
    rules = pd.read_csv(sacramento / "rules.csv")
    assert f"the most distinct of the {rules.finding.sum()} findings" in shown
    assert f"No finding: {rules.reason[0]}" in shown


@needs_shared
def test_ways_to_work_in_the_counties_are_shares_of_one_total(tmp_path):
    task = "mine rules about county\nlevel 1 support 5% confidence 40%\nmax variables 1"
    result = spada.mine(real_study("counties", SHARED / "data", tmp_path, task=task), progress=quiet)
    rules = result.rules.set_index(["antecedent", "consequent"])
    assert "shares of one total" in rules.reason["is_a(X, county), drive(X, low)", "walk(X, high)"]
    assert rules.finding["is_a(X, county), income(X, low)", "poverty(X, high)"]


def test_chosen_thresholds_are_reproduced_by_the_lines_printed(folder):
    example = ROOT / "examples/sacramento"
    text = (example / "study.spada").read_text().replace(' "', f' "{example}/')
    study = "\n".join(line for line in text.splitlines() if not line.startswith("  level")) + "\nmax budget 2500\n"
    chosen = folder.mine(study)
    lines = chosen.run["chosen_thresholds"]
    assert len(lines) > 1 and all(f"\n  {line}\n" in chosen.inspect() for line in lines)
    assert all(level["candidates"] <= 2500 for level in chosen.run["levels"])
    assert lines != folder.mine(study.replace("2500", "250000")).run["chosen_thresholds"]
    pd.testing.assert_frame_equal(folder.mine(study + "\n".join(lines)).rules, chosen.rules)
