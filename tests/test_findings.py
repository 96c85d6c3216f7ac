"""Which rules are findings, and the reason given for each of the others."""

import re

import geopandas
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
from benchmarks.scenarios import links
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
    # There are three pairs of attributes, and they share the 5% with the longer rules.
    assert first.correction == 3 * 2 and first.p_value == pytest.approx(6 * first.p_uncorrected, rel=1e-3)
    assert first.p_uncorrected == pytest.approx(scipy.stats.fisher_exact([[8, 2], [0, 10]]).pvalue, rel=0.6)


def test_real_link_is_found_once_and_its_variants_are_explained(folder, noise):
    a = next(noise)
    columns = {"a": a, "b": a + next(noise), "c": next(noise), "all": ["yes"] * SIDE**2}
    result = mine_grid(
        folder, terciles(*"abc") + "attribute all(zone) = all\nrelation next_to(zone, zone) = adjacent", **columns
    )
    (link,) = result.findings.itertuples()
    assert link.kind == "own" and pd.isna(link.reason) and link.lift_low > 1 and result.run["shown"] == [link.id]
    high = rule(result, "a(X, high)", "b(X, high)")
    for ends in ("a(X, high)", "b(X, high)"), ("a(X, low)", "b(X, low)"), ("b(X, high)", "a(X, high)"):
        same = rule(result, *ends)
        assert same.p_value == link.p_value
        assert same.id == link.id or same.reason == f"redundant: rule {link.id} is the finding for the same link"
    for antecedent, consequent in [(f"a(X, high), {NEXT}", "b(X, high)"), ("a(X, high)", "b(X, high), all(X, yes)")]:
        assert rule(result, antecedent, consequent).reason == f"redundant: rule {high.id} predicts as much"
    disguised = rule(result, f"{NEXT}, a(Y, high)", "b(Y, high)")
    assert disguised.kind == "own" and disguised.reason.startswith("redundant: it says of neighbours only")
    assert "middle class" in rule(result, "a(X, medium)", "b(X, medium)").reason

    # What a reason says of another rule can be checked against the two confidences.
    rules = result.rules.set_index("id")
    named = rules.reason.str.extract(r"rule (\d+) predicts as much")[0].dropna().astype(int)
    assert len(named) > 50 and (rules.confidence[named].to_numpy() >= rules.confidence[named.index].to_numpy()).all()
    better = rules[rules.antecedent.str.fullmatch(rf"{re.escape(KEY)}a\(X, high\), c\(X, (low|high)\)")]
    better = better[(better.consequent == "b(X, high)") & (better.confidence > high.confidence)]
    assert len(better) and better.reason.str.endswith(f"adds too little to rule {high.id} to be told from chance").all()
    assert rule(result, "a(X, high)", "all(X, yes)").reason == "prevalence: the consequent is as common elsewhere"


def smooth(values, smoothness=2):
    return scipy.stats.zscore(scipy.ndimage.gaussian_filter(values.reshape(SIDE, SIDE), smoothness).ravel())


def test_clustering_is_one_finding_for_each_attribute_that_the_others_do_not_explain(folder, noise):
    a = smooth(next(noise))
    lines = terciles(*"abc") + "relation next_to(zone, zone) = adjacent"
    result = mine_grid(folder, lines, a=a, b=a + next(noise), c=next(noise))
    assert links(result.findings) == ["clustering: a", "own: a b"]
    reason = rule(result, f"a(X, high), {NEXT}, c(Y, low)", "a(Y, high)").reason
    assert (
        reason == f"autocorrelation: a is on both sides, and its clustering is judged in rule {result.run['shown'][0]}"
    )
    assert rule(result, f"{NEXT}, b(Y, high)", "b(X, high)").reason == "not significant"


@pytest.mark.parametrize(
    ("line", "prolog"),
    [
        ("attribute around(zone) = mean(a, adjacent to zone) in 3 quantiles", ""),
        ("attribute around(zone) in 3 quantiles\nrelation next_to(zone, zone) = adjacent\nrule has no next_to",
         ":- use_module(library(spada)).\naround(Z, M) :- mean_related(next_to, a_value, Z, M)."),
    ],
)  # fmt: skip
def test_neighbours_mean_is_not_tied_to_the_own_value_and_no_spillover_comes_of_it(folder, noise, line, prolog):
    a = smooth(next(noise)) + next(noise)
    result = mine_grid(folder, terciles(*"ab") + line, prolog, a=a, b=a + next(noise))
    assert links(result.findings) == ["clustering: a around", "own: a b"]
    assert rule(result, "around(X, high)", "b(X, high)").kind == "spillover"


def test_rates_that_share_only_a_denominator_can_be_a_finding(folder, noise):
    people, shared = np.exp(7 + next(noise)), next(noise)
    counts = {name: people * np.exp((shared + next(noise)) / 4) for name in ("p", "q")}
    lines = "".join(f"attribute {a}(zone) = {b} in 3 quantiles\n" for a, b in (("a", "p / n"), ("b", "q / n")))
    assert links(mine_grid(folder, lines, n=people, **counts).findings) == ["own: a b"]


def test_range_and_the_class_within_it_are_one_finding(folder, noise):
    a = next(noise)
    lines = "attribute a(zone) = a in 5 quantiles with ranges\nattribute b(zone) = b in 2 quantiles"
    result = mine_grid(folder, lines, a=a, b=(a > 0.25) + next(noise) / 4, task="level 1 support 5% confidence 40%")
    (finding,) = result.findings.itertuples()
    assert re.search(r"a\(X, at_(least_high|most_medium)\)", finding.antecedent + finding.consequent)


def test_attribute_with_only_yes_clauses_is_no_elsewhere(folder):
    prolog = "is_a(Z, zone) :- between(1, 200, Z).\nrail(Z, yes) :- Z =< 60.\n"
    prolog += "dense(Z, yes) :- ( Z =< 45 ; Z > 180 ).\n"
    study = 'background "k.pl"\ntype zone\nattribute rail(zone)\nattribute dense(zone)\nmine rules about zone\n'
    result = folder.mine(study + "level 1 support 10% confidence 60%", prolog)
    found = rule(result, "rail(X, yes)", "dense(X, yes)")
    assert (found.table_n, found.lift) == (200, pytest.approx(45 / 60 / (65 / 200)))
    assert len(result.patterns) == 3 and len(result.findings) == 1 and not result.run["warnings"]
    assert "missing" not in set(result.explain(found.id).status)


def test_effect_is_the_plain_difference_in_the_users_units_and_the_adjusted_one_finds_the_truth(folder, noise):
    people = next(noise)
    has_shop = people + next(noise) > 0.5
    spend = 100 + 20 * people + 8 * has_shop + 10 * next(noise)
    lines = 'attribute shop(zone) = shop\nattribute spend(zone) = spend in 3 quantiles unit "$"'
    columns = {"people": people, "shop": np.where(has_shop, "yes", "no"), "spend": spend}
    task = "level 1 support 5% confidence 40%\ncontrolling for people\n"
    task += "consequent has only spend\nantecedent has shop = yes"
    result = mine_grid(folder, lines, task=task, **columns)
    (found,) = result.findings.itertuples()
    assert (found.outcome, found.unit, found.held_equal) == ("spend", "$", "people, position")
    assert (found.mean_matching, found.mean_others) == pytest.approx(
        (spend[has_shop].mean(), spend[~has_shop].mean()), rel=1e-5
    )
    assert 25 < found.effect_low < found.effect < found.effect_high
    assert 5 < found.adjusted_low < 8 < found.adjusted_high < 11
    assert found.p_uncorrected <= found.p_value < 1e-6 and 600 < found.effective_n <= SIDE**2
    assert re.search(
        r"spend averages \$\d+, against \$\d+ elsewhere: \+\$\d+ .* Allowing for people", result.inspect(width=300)
    )


@pytest.mark.parametrize("control", ["people", "2 * people + 1", "size", "district"])
def test_link_through_a_third_thing_goes_when_that_is_held_equal(folder, noise, control):
    people = np.round(next(noise))
    columns = {
        "a": people + next(noise),
        "b": people + next(noise),
        "people": people,
        "district": [f"d{n}" for n in people],
    }
    lines, task = terciles(*"ab") + "attribute size(zone) = people in 2 quantiles", "rule has no size\n"
    assert links(mine_grid(folder, lines, task=task, **columns).findings) == ["own: a b"]
    assert mine_grid(folder, lines, task=f"{task}controlling for {control}", **columns).findings.empty


@pytest.mark.parametrize(
    ("control", "words"),
    [
        ("peple", "study.spada:4:17: error: 'zone' has no attribute or column 'peple'.*Did you mean 'people'"),
        ("one", "'one' does not vary"),
        ("name", "300 categories"),
        ("distance(road, km)", "unknown type 'road'"),
    ],
)
def test_control_that_cannot_be_used_is_an_error(folder, control, words):
    folder.row_of_zones(range(300), people=range(300), one=[1] * 300, name=[f"n{n}" for n in range(300)])
    study = 'layer zone from "zones.gpkg" id code\nattribute a(zone) = people in 2 quantiles\nmine rules about zone\n'
    assert re.search(words, folder.error(f"{study}controlling for {control}"), re.DOTALL)


def test_no_kind_crowds_out_another_and_the_screen_keeps_their_order(folder, noise):
    x, y = np.divmod(np.arange(SIDE**2), SIDE)
    folder.layer("roads.gpkg", shapely.linestrings([[(0.5, n + 0.5), (29.5, 29.5 - n)] for n in range(0, 30, 7)]))
    is_crossed = shapely.intersects(
        shapely.box(x, y, x + 1, y + 1), shapely.union_all(geopandas.read_file(folder.path / "roads.gpkg").geometry)
    )
    base, cause = next(noise), next(noise)
    around = scipy.ndimage.uniform_filter(cause.reshape(SIDE, SIDE), 3).ravel() - cause / 9
    columns = {name: base + next(noise) for name in "abc"} | {
        "d": base + 2 * is_crossed,
        "e": cause,
        "f": 3 * around + next(noise),
    }
    lines = terciles(*columns) + 'layer road from "roads.gpkg"\nrelation crosses(zone, road) = intersects\n'
    result = mine_grid(
        folder, lines + "relation next_to(zone, zone) = adjacent", task="max findings 4\nmax literals 3", **columns
    )
    assert result.findings.kind[:4].tolist() == ["spatial", "spillover", "clustering", "own"]
    assert result.findings.id[:4].tolist() == result.run["shown"] and result.run["findings"]["own"] > 4
    assert re.findall(r"^(\w[\w ]*): .*\n---", result.inspect(), re.MULTILINE) == [
        "Spatial",
        "Spillover",
        "Clustering",
        "Own attributes",
    ]


def test_with_no_finding_a_few_near_misses_are_shown_with_what_would_help(folder, noise):
    columns = dict(zip("abcdefg", noise, strict=False))
    columns["b"] = columns["b"] + 0.1 * columns["a"]
    result = mine_grid(folder, terciles(*columns), task="", **columns)
    shown = result.rules.set_index("id").loc[result.run["shown"]]
    assert result.findings.empty and 1 <= len(shown) <= 3 and (shown.p_uncorrected <= 0.05).all()
    text = " ".join(result.inspect().split())
    assert "There is no finding" in text and "times the evidence" in text and "`evaluate`" in text


def test_every_simple_rule_that_covers_enough_is_listed_whatever_its_confidence(folder, noise):
    columns = {"a": next(noise), "b": next(noise), "c": np.where(next(noise) > 1.9, "rare", "usual")}
    lines = terciles(*"ab") + "attribute c(zone) = c\nrelation next_to(zone, zone) = adjacent"
    result = mine_grid(
        folder, lines, task="simple rules covering 45 objects\nlevel 1 support 100% confidence 100%", **columns
    )
    classes = [f"{name}(X, {value})" for name in "ab" for value in ("low", "medium", "high")]
    own, listed = [*classes, "c(X, usual)"], set(zip(result.rules.antecedent, result.rules.consequent, strict=True))
    theirs = [f"{NEXT}, {value.replace('X', 'Y')}" for value in [*own, "c(X, rare)"]]
    wanted = {(KEY + left, right) for left in own + theirs for right in own if left[0] != right[0]}
    assert wanted | {(KEY + "c(X, usual)", each) for each in theirs} <= listed
    assert not any(left == KEY + "c(X, rare)" for left, _ in listed), "it covers too few"
    assert rule(result, "a(X, low)", "c(X, rare)").confidence < 0.1 and (result.patterns.support == 1).all()


@pytest.mark.parametrize("is_mined", [True, False])
def test_why_missing_knows_that_a_simple_rule_needs_no_threshold(trafford, is_mined):
    simple = "near(X, S), is_a(S, train) => tram_use(X, high)"
    longer = "tram_use(X, low), no_car_share(X, low) => home_working(X, low)"
    opened = trafford if is_mined else ROOT / "examples/trafford/study.spada"
    first, second, _ = run("shell", opened, stdin=f"why_missing(({simple})).\nwhy_missing(({longer})).\n").stdout.split(
        "true.\n"
    )
    assert "It is not missing" in first and "72 of 255" in first
    assert "(21 of 738), and level 1 needs 5% (37)" in second and "only for a simple rule" in second


def test_negative_association_is_tested(folder, noise):
    a = next(noise)
    columns = {"a": a > 0, "b": a + next(noise) / 2 < -0.5, "c": next(noise) > 1, "d": next(noise) > 1}
    lines = "".join(f"attribute {name}(zone) = {name}\n" for name in columns)
    columns = {name: np.where(values, "yes", "no") for name, values in columns.items()}
    result = mine_grid(
        folder, lines, task="level 1 support 10% confidence 99%\nmax literals 2\nnegative below 0.25", **columns
    )
    assert links(result.negatives[result.negatives.finding]) == ["own: a b"] and len(result.negatives) > 1
    (found,) = result.negatives[result.negatives.finding].itertuples()
    assert found.lift < 1 and found.effect_high < 0 and "with 1 finding" in result.inspect()


def test_subgroup_is_tested_on_its_mean_and_its_weights(folder, noise):
    """The marked zones have more of the high numbers, but as many above the median. Light zones show the reverse."""
    is_marked, is_heavy, y = next(noise) > 0, next(noise) > 0, next(noise)
    lines = "attribute mark(zone) = mark\nmine subgroups about zone\ntarget y\n"
    study, marks = f'layer zone from "zones.gpkg" id code\n{lines}', np.where(is_marked, "yes", "no")
    folder.row_of_zones(range(SIDE**2), mark=marks, y=y + 5 * (is_marked & (y > 0)))
    assert folder.mine(study).findings.description.tolist() == [KEY + "mark(X, yes)"]
    folder.row_of_zones(range(SIDE**2), mark=marks, y=y + is_marked * (2 * is_heavy - 1), w=1 + 99 * is_heavy)
    assert folder.mine(study).findings.empty
    assert folder.mine(study + "weight w").findings.adjusted_effect.tolist() == [pytest.approx(1, abs=0.25)]


@pytest.mark.parametrize("goal", ["rules about street", "subgroups about street\ntarget crashed = yes"])
def test_own_hierarchy_from_a_rule_file_is_mined_at_each_level_and_the_printed_lines_say_so(folder, goal):
    chance, facts = np.random.default_rng(0), ["kind_of(main, street). kind_of(minor, street)."]
    facts += ["kind_of(arterial, main). kind_of(ring, main)."]
    for n, kind in enumerate(["arterial", "ring", "minor"] * 300):
        facts += [
            f"is_a(s{n}, {kind}). crashed(s{n}, {'yes' if chance.random() < 0.19 + 0.25 * (n % 3 == 0) else 'no'})."
        ]
    study = f'background "k.pl"\ntype street\nattribute crashed(street)\nmine {goal}\n'
    result = folder.mine(study, "\n".join(facts))
    assert result.findings.iloc[:, 2].isin(["is_a(X, street), street_kind(X, arterial)"]).any()
    lines = result.run["chosen_thresholds"]
    assert lines[0] == "attribute street_kind(street) = its hierarchy"
    pd.testing.assert_frame_equal(folder.mine(study + "\n".join(lines)).rules, result.rules)


def test_trafford_leads_with_tram_stops_and_tram_use(trafford):
    first = spada.load(trafford).findings.iloc[0]
    assert (first.kind, first.consequent) == ("spatial", "tram_use(X, high)") and "is_a(Y, tram)" in first.antecedent
    shown = run("shell", trafford, stdin="rules.\nrules(kind = spatial).\n").stdout
    assert shown.index("Spatial: ") < shown.index("tram use averages 3.4%") < shown.index("Clustering: ")
    listed = shown.partition("most distinct")[2]
    assert f"Rule {first.id} " in listed and "adjacent_to" not in listed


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
    assert len(folder.mine(study, prolog + "a(Z, V) :- row(Z, V, _).\nb(Z, V) :- row(Z, _, V).").findings) == 1


def test_rules_that_follow_from_the_example_background_are_by_construction(sacramento):
    rules = pd.read_csv(sacramento / "rules.csv").set_index(["antecedent", "consequent"])
    crossed = "is_a(X, tract), on_interstate(X), crosses(X, Y), is_a(Y, road)"
    assert rules.reason[crossed, "is_a(Y, 'Interstate')"].startswith("true by construction")
    assert (rules.reason.str.contains("has no table") == rules.lift.isna()).all()
    assert (
        rules.p_value[rules.lift.isna()].isna().all() and rules.p_value[rules.reason == "not significant"].notna().all()
    )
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
    tested = result.rules[result.rules.p_value < 0.05]
    assert {side[len(KEY)] for side in tested.antecedent} == left and len(result.findings) == bool(left)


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
    reason = rule(result, "crosses(X, Y), is_a(Y, motorway)", "rich(X, yes)").reason
    assert reason.startswith("redundant") and f"rule {general.id} " in reason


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
    assert found.chi_squared > 100 and found.reason.startswith("untestable: no difference is left")


def has_stray_part(findings):
    """Say whether a finding mentions an attribute that has nothing to do with the planted link."""
    return any(re.search(r" ([c-f]|toll)\b", link) for link in links(findings[findings.kind != "clustering"]))


@pytest.mark.parametrize(
    ("kind", "link"),
    [
        (Kind(smoothness=1, planted="direct", variables=3), "own: a b"),
        (Kind(smoothness=3, planted="direct", variables=3), "own: a b"),
        (Kind(smoothness=0, planted="neighbour"), "spillover: a b"),
        (Kind("uneven", 0, roads=True, variables=3, planted="neighbour"), "spillover: a b"),
        (Kind(smoothness=2, planted="road", roads=True, levels=2), "spatial: b crosses"),
    ],
    ids=str,
)
def test_planted_link_is_found_and_nothing_rides_on_it(kind, link, tmp_path):
    findings = calibration.findings_of(kind, 0, tmp_path)
    assert link in links(findings) and not has_stray_part(findings)


def test_unrelated_value_on_a_neighbour_does_not_pass_for_a_count_of_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(worlds, "SIDE", 150)
    findings = calibration.findings_of(Kind(smoothness=0, planted="neighbour"), 0, tmp_path)
    assert "spillover: a b" in links(findings) and not has_stray_part(findings)


def test_verdicts_do_not_depend_on_row_order_or_memory(tmp_path, monkeypatch):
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
    assert "own: income poverty" in links(result.findings)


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
