"use strict";

const form = document.getElementById("filters");

function filter() {
  const { status, rule, file, shown } = form.elements;
  const byRemark = Boolean(status.value || rule.value);
  let files = 0;
  let remarks = 0;
  let total = 0;
  for (const listing of document.querySelectorAll(".file")) {
    let found = 0;
    for (const hunk of listing.querySelectorAll(".hunk")) {
      let inHunk = 0;
      for (const remark of hunk.querySelectorAll(".remark")) {
        remark.hidden = !(allows(status, remark.dataset.status) && allows(rule, remark.dataset.rule));
        inHunk += remark.hidden ? 0 : Number(remark.dataset.times);
        total += Number(remark.dataset.times);
      }
      hunk.hidden = byRemark && !inHunk;
      found += inHunk;
    }
    listing.hidden = !allows(file, listing.id) || (byRemark && !found);
    if (!listing.hidden) {
      files += 1;
      remarks += found;
    }
  }
  const counts = `${remarks} of ${total}, in ${files} file${files === 1 ? "" : "s"}`;
  shown.textContent = !files ? "Nothing matches" : byRemark || file.value ? counts : "";
}

function allows(select, value) {
  return !select.value || select.value === value;
}

function clear() {
  for (const select of form.querySelectorAll("select")) select.value = "";
  filter();
}

function fold({ target: button }) {
  const open = button.textContent !== "Fold all";
  for (const listing of document.querySelectorAll(".file")) listing.open = open;
  button.textContent = open ? "Fold all" : "Unfold all";
  backToTheTop();
}

// The bar stays on the screen, so what is left could lie far above it.
function backToTheTop() {
  const section = document.getElementById("code");
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.addEventListener("change", filter);
  form.addEventListener("change", backToTheTop);
  form.elements.fold.addEventListener("click", fold);
  form.addEventListener("reset", clear);
  // A link must arrive, even at something that is filtered out.
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#at-']");
    if (link && document.getElementById(link.hash.slice(1)).closest("[hidden]")) clear();
  });
  // A browser restores the choices when the page is loaded again.
  window.addEventListener("pageshow", filter);
}
