// Keys for the review queue. A decision needs its item to have the focus, so a stray key decides nothing.
"use strict";

const items = [...document.querySelectorAll(".item")];

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const item = document.activeElement.closest(".item");
  if (event.key === "j" || event.key === "k") {
    const next = items.indexOf(item) + (event.key === "j" ? 1 : -1);
    items[Math.max(0, next)]?.focus();
  } else if (item && !event.repeat && /^[xaro]$/.test(event.key)) {
    sessionStorage.setItem("place", items.indexOf(item));
    item.querySelector(`[data-key="${event.key}"]`).click();
  }
});

document.querySelector("[data-all]")?.addEventListener("change", (event) => {
  for (const item of items) item.querySelector('[data-key="x"]').checked = event.target.checked;
});

// After a decision by key, go on from the same place.
const place = sessionStorage.getItem("place");
sessionStorage.removeItem("place");
if (place !== null && document.querySelector(".notice")) items[Math.min(Number(place), items.length - 1)]?.focus();
