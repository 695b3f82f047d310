"use strict";
// Every review is in memory, but only a screenful is ever in the document.
// A review's text reaches the document as text nodes alone.

const PAGE = 25;
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const load = (id) => JSON.parse(document.getElementById(id).textContent);

const judgement = (row) => row && { label: row[0], score: row[1], spans: row[2], rank: row[3] };
const reviews = load("review-data").map(([product, id, text, usefulness, complexity]) => ({
  product,
  id,
  text,
  usefulness: judgement(usefulness),
  complexity: judgement(complexity),
}));

const summarise = (id, name, counts, words) => {
  const sum = (...keys) => keys.reduce((total, key) => total + (counts[key] ?? 0), 0);
  const share = (label, ...others) => (sum(label, ...others) ? sum(label) / sum(label, ...others) : -1);
  return {
    id,
    name,
    words,
    total: sum("scored", "no_text", "unsupported_language"),
    useful: share("useful", "useless"),
    complex: share("complex", "simple", "not_stated"),
    simple: share("simple", "complex", "not_stated"),
  };
};
const allCounts = {};
const products = load("product-data").map(({ id, counts, words }) => {
  for (const key in counts) allCounts[key] = (allCounts[key] ?? 0) + counts[key];
  return summarise(id, id ?? "(no product)", counts, words);
});
const everything = summarise(undefined, "All reviews", allCounts, {});

const saying = (label) => ({
  task: "complexity",
  note: `most surely ${label} first`,
  has: (review) => review.complexity?.label === label,
  key: (review) => -review.complexity.score,
});
const ranked = (sign, note) => ({
  task: "usefulness",
  note,
  has: (review) => review.usefulness,
  key: (review) => sign * review.usefulness.rank,
});
const VIEWS = {
  best: ranked(-1, "highest rank first"),
  worst: ranked(1, "lowest rank first"),
  complex: saying("complex"),
  simple: saying("simple"),
};

const state = {
  matches: reviews,
  query: [],
  product: everything,
  view: $("[data-view]")?.dataset.view ?? "best",
  sort: "total",
  descending: true,
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function weighted(node, weight) {
  node.style.setProperty("--weight", weight);
  return node;
}

const count = (number) => number.toLocaleString("en");
const percent = (share) => (share < 0 ? "–" : `${Math.round(100 * share)}%`);
// As the models do, so that "cok guzel" finds "ÇOK GÜZEL".
const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}+/gu, "").replaceAll("ı", "i");

function search(text) {
  state.query = fold(text).split(/\s+/).filter(Boolean);
  state.matches = reviews.filter((review) =>
    state.query.every((word) => {
      review.folded ??= fold(`${review.text} ${review.product ?? ""} ${review.id ?? ""}`);
      return review.folded.includes(word);
    }),
  );
  show();
}

function paged(section, list, items, render) {
  const more = section.querySelector(".more");
  let shown = 0;
  more.onclick = () => {
    list.append(...items.slice(shown, (shown += PAGE)).map(render));
    more.hidden = shown >= items.length;
  };
  list.replaceChildren();
  more.onclick();
}

function showProducts() {
  const found = new Set(state.matches.map((review) => review.product));
  const least = $("#least").valueAsNumber || 0;
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const { sort, descending } = state;
  const order = (a, b) => (sort === "name" ? byName(a.name, b.name) : a[sort] - b[sort]);
  const listed = products
    .filter(({ id, total }) => total >= least && (!state.query.length || found.has(id)))
    .sort((a, b) => (descending ? order(b, a) : order(a, b)) || b.total - a.total);
  for (const button of $$("[data-sort]")) {
    const direction = descending ? "descending" : "ascending";
    button.parentElement.ariaSort = button.dataset.sort === sort ? direction : null;
  }
  paged($("#products"), $("#products tbody"), [everything, ...listed], productRow);
}

function productRow(product) {
  const share = (label) => {
    const bar = weighted(element("span", { className: "bar" }), Math.max(0, product[label]));
    return element("td", { className: `number ${label}` }, percent(product[label]), bar);
  };
  const row = element(
    "tr",
    { ariaCurrent: product === state.product },
    element("td", {}, element("button", { title: product.name, dir: "auto" }, product.name)),
    element("td", { className: "number" }, count(product.total)),
    share("useful"),
    share("complex"),
  );
  row.onclick = () => {
    state.product = product;
    for (const other of $$("#products tbody tr")) other.ariaCurrent = other === row;
    showReviews();
    $("#reviews .heading").scrollIntoView({ block: "nearest" });
  };
  return row;
}

function showReviews() {
  const { product, query } = state;
  const view = VIEWS[state.view];
  const listed = state.matches
    .filter((review) => (product === everything || review.product === product.id) && view.has(review))
    .sort((a, b) => view.key(a) - view.key(b));
  $("#reviews h2").textContent = product.name;
  $("#about").replaceChildren(
    ...Object.keys(product.words)
      .filter((label) => product[label] >= 0)
      .map((label) => aboutLabel(product, label)),
  );
  const noun = `${query.length ? "matching " : ""}review${listed.length === 1 ? "" : "s"}`;
  $("#found").textContent = `${count(listed.length)} ${noun}, ${view.note}`;
  for (const button of $$("[data-view]")) button.ariaPressed = button.dataset.view === state.view;
  paged($("#reviews"), $("#reviews ol"), listed, (review) => reviewItem(review, view.task));
}

function aboutLabel(product, label) {
  const claim = `${percent(product[label])} ${label === "useful" ? "are" : "find it"} ${label}`;
  const words = product.words[label].map((word) => element("button", {}, word));
  for (const button of words) button.dataset.word = "";
  return element("p", { className: label }, element("span", { className: "label" }, claim), ...words);
}

function reviewItem(review, task) {
  const { usefulness, complexity } = review;
  const note = (text) => text && element("span", {}, text);
  const label = ({ label, score }) =>
    element("span", { className: `label ${label}` }, `${label} ${score.toFixed(2)}`);
  const facts = element(
    "p",
    { className: "muted" },
    usefulness && label(usefulness),
    usefulness && note(`rank ${Math.round(usefulness.rank)}`),
    complexity && complexity.label !== "not_stated" && label(complexity),
    state.product === everything && note(review.product),
    note(review.id),
  );
  const tone = task === "usefulness" ? "useful" : complexity.label;
  return element("li", {}, marked(review.text, review[task].spans, tone), facts);
}

function marked(text, spans, tone) {
  // The offsets count code points, and a string's indices do not.
  const points = Array.from(text);
  const slice = (start, end) => points.slice(start, end).join("");
  const largest = Math.max(0.1, ...spans.map(([, , shap]) => Math.abs(shap)));
  const paragraph = element("p", { className: "review", dir: "auto" });
  let at = 0;
  for (const [start, end, shap] of spans) {
    const properties = { className: shap < 0 ? "against" : tone, title: `SHAP ${shap}` };
    const mark = element("mark", properties, slice(start, end));
    paragraph.append(slice(at, start), weighted(mark, Math.abs(shap) / largest));
    at = end;
  }
  paragraph.append(slice(at));
  return paragraph;
}

function show() {
  showProducts();
  showReviews();
}

function followWord(button) {
  const label = button.closest(".useful, .useless, .complex, .simple").classList;
  const views = { useful: "best", useless: "worst", complex: "complex", simple: "simple" };
  state.view = views[Object.keys(views).find((name) => label.contains(name))];
  if (button.closest(".tiles")) state.product = everything;
  search(($("#search").value = button.textContent));
}

$("#search").oninput = (event) => search(event.target.value);
$("#least").oninput = showProducts;
document.onclick = ({ target }) => {
  const { word, view, sort } = target.dataset;
  if (word !== undefined) {
    followWord(target);
  } else if (view) {
    state.view = view;
    showReviews();
  } else if (sort) {
    state.descending = sort === state.sort ? !state.descending : sort !== "name";
    state.sort = sort;
    showProducts();
  }
};
show();
