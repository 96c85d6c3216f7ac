// The table of rules or subgroups.

const PAGE = 25;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const verdictOf = (rule) => (rule.finding ? "finding" : rule.reason ?? "");
const CELLS = {
  level: String, sentence: String, count: number, support: percent, confidence: percent,
  quality: (quality) => quality.toPrecision(3), lift: (lift) => lift.toFixed(2), p_value: (p) => (p >= 0.001 ? p.toFixed(3) : p ? p.toExponential(0) : "< 1e-300"),
};

class RuleTable {
  constructor(rules, target, onChoose) {
    Object.assign(this, { rules, target, onChoose, key: null, direction: 1, page: 0, current: null });
    this.headers = [...document.querySelectorAll("#rules [data-sort]")];
    for (const header of this.headers) header.addEventListener("click", () => this.sortBy(header));
    for (const id of ["text", "level", "verdict"]) byId(id)?.addEventListener("input", () => this.update());
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    this.update();
  }

  sortBy(header) {
    const key = header.dataset.sort;
    this.direction = key === this.key ? -this.direction : ["count", "support", "confidence", "lift", "quality"].includes(key) ? -1 : 1;
    this.key = key;
    for (const other of this.headers) other.parentNode.removeAttribute("aria-sort");
    header.parentNode.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    this.update();
  }

  update() {
    const words = byId("text").value.toLowerCase().split(/\s+/);
    const [level, verdict] = [Number(byId("level").value), byId("verdict")?.value ?? ""];
    const text = (rule) => (rule.text ??= [rule.number, rule.sentence, ...rule.goals.flat(), rule.reason].join(" ").toLowerCase());
    this.matching = this.rules.filter((rule) => (!level || rule.level === level) && verdictOf(rule).startsWith(verdict)
      && words.every((word) => text(rule).includes(word)));
    const value = (rule) => (this.key === null ? !rule.finding : this.key === "reason" ? verdictOf(rule) : rule[this.key]);
    // Blanks come last in either direction.
    this.matching.sort((a, b) => (value(a) === null) - (value(b) === null)
      || this.direction * ((value(a) > value(b)) - (value(a) < value(b))) || a.number - b.number);
    this.page = 0;
    this.turn(0);
    if (byId("plot")) (this.target ? plotSubgroups : plotRules)(this);
  }

  turn(pages) {
    this.page += pages;
    const [first, total] = [this.page * PAGE, this.matching.length];
    const cell = (rule, key) => (key === "number" ? link(String(rule.number), () => this.onChoose(rule))
      : key === "reason" ? verdictOf(rule) : rule[key] === null ? "" : CELLS[key](rule[key]));
    document.querySelector("#rules tbody").replaceChildren(...this.matching.slice(first, first + PAGE).map((rule) =>
      element("tr", rule === this.current ? { class: "current" } : {},
        ...this.headers.map(({ dataset }) => element("td", { class: dataset.sort }, cell(rule, dataset.sort))))));
    byId("range").textContent = total ? `${number(first + 1)} to ${number(Math.min(first + PAGE, total))} of ${number(total)}` : `Nothing matches${byId("cut") ? " in this cut of the table" : ""}.`;
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= total;
  }

  mark(rule) {
    this.current = rule;
    this.turn(0);
  }
}
