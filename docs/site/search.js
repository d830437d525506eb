// The search box: lunr over the sections that index_site.py has listed. The key / moves to it.
"use strict";

(function () {
    const MOST_RESULTS = 30;
    const EXCERPT_LENGTH = 160;
    const SEPARATOR = /[^\p{L}\p{N}_]+/u;
    let index = null;

    function element(tag, properties, ...children) {
        const made = Object.assign(document.createElement(tag), properties);
        made.append(...children);
        return made;
    }

    // pv_view_slice and PV_ROUND_STOCHASTIC are found by their parts too.
    function withParts(token) {
        const parts = token.toString().split("_");
        return parts.length > 1 ? [token, ...parts.map((part) => token.clone(() => part))] : token;
    }

    function buildIndex() {
        lunr.tokenizer.separator = SEPARATOR;
        lunr.Pipeline.registerFunction(withParts, "withParts");
        return lunr(function () {
            this.pipeline.before(lunr.stopWordFilter, withParts);
            this.field("title", {boost: 8});
            this.field("names", {boost: 2});
            this.field("text");
            SECTIONS.forEach((section, id) => this.add({id, ...section}));
        });
    }

    // A section must have every word. A word may be unfinished, which counts for less.
    function find(words) {
        const scores = words.map((word) => new Map(index.query((query) => {
            query.term(word, {boost: 10});
            query.term(word, {usePipeline: false, wildcard: lunr.Query.wildcard.TRAILING});
        }).map((hit) => [Number(hit.ref), hit.score])));
        const isTitle = (id) => SECTIONS[id].title.toLowerCase().replace("()", "") === words.join(" ");
        const score = (id) => scores.reduce((sum, each) => sum + each.get(id), 0);
        return [...scores[0].keys()]
            .filter((id) => scores.every((each) => each.has(id)))
            .sort((a, b) => isTitle(b) - isTitle(a) || score(b) - score(a))
            .map((id) => SECTIONS[id]);
    }

    function excerpt(text, word) {
        const stem = lunr.stemmer(new lunr.Token(word)).toString();
        const at = Math.max(text.toLowerCase().indexOf(word), text.toLowerCase().indexOf(stem));
        const start = text.lastIndexOf(" ", at - EXCERPT_LENGTH / 3) + 1;
        const end = start + EXCERPT_LENGTH;
        return (start > 0 ? "… " : "") + text.slice(start, end) + (end < text.length ? " …" : "");
    }

    function link(section, word) {
        const where = section.page === section.title ? "" : section.page;
        return element("a", {href: section.url}, element("strong", {}, section.title),
                       element("em", {}, where), element("span", {}, excerpt(section.text, word)));
    }

    const input = element("input", {type: "search", placeholder: "Search", ariaLabel: "Search"});
    const results = element("div", {id: "search-results", ariaLive: "polite"});
    const form = element("form", {id: "search", role: "search"}, input, results);

    function show() {
        const typed = input.value.toLowerCase().split(SEPARATOR).filter(Boolean);
        const telling = typed.filter((word) => lunr.stopWordFilter(new lunr.Token(word)));
        const words = telling.length > 0 ? telling : typed;
        if (!index || words.length === 0) {
            results.replaceChildren();
            return;
        }
        const links = find(words).slice(0, MOST_RESULTS).map((section) => link(section, words[0]));
        results.replaceChildren(...(links.length > 0 ? links : [element("p", {}, "Nothing was found.")]));
    }

    function load() {
        const onload = () => {
            index = buildIndex();
            show();
        };
        document.head.append(element("script", {src: "search_data.js", onload}));
    }

    function move(event) {
        const stops = [input, ...results.querySelectorAll("a")];
        const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
        if (step) {
            event.preventDefault();
            stops[stops.indexOf(document.activeElement) + step]?.focus();
        } else if (event.key === "Escape") {
            results.replaceChildren();
        }
    }

    input.addEventListener("focus", load, {once: true});
    input.addEventListener("focus", show);
    input.addEventListener("input", show);
    form.addEventListener("keydown", move);
    form.addEventListener("submit", (event) => {
        event.preventDefault();
        results.querySelector("a")?.click();
    });
    document.addEventListener("click", (event) => {
        if (event.target !== input) {
            setTimeout(() => results.replaceChildren());
        }
    });
    document.addEventListener("keydown", (event) => {
        if (event.key === "/" && event.target !== input) {
            event.preventDefault();
            input.focus();
        }
    });
    document.getElementById("top").append(form);
})();
