// Opens the sections of the present page in the sidebar, which Doxygen builds after the page loads.
"use strict";

new MutationObserver((_, observer) => {
    const selected = document.getElementById("selected");
    if (selected) {
        observer.disconnect();
        if (!selected.nextElementSibling?.offsetHeight) {
            selected.querySelector("a > .arrow")?.parentElement.click();
        }
    }
}).observe(document.getElementById("nav-tree"), {subtree: true, attributeFilter: ["id"]});
