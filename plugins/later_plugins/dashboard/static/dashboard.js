// Keeps a page up to date, and adds a few comforts. Every page and form also works without it.
"use strict";

const REFRESH_EVERY = 3000;
const LONGEST_WAIT = 15000;
const live = document.getElementById("live");
const stale = document.getElementById("stale");
let paused = sessionStorage.getItem("later-paused") === "yes";
let trouble = document.querySelector("#problem.bad") ? "Store unavailable" : "";

// Whether the reader is using this node, so that it must stay where it is.
function inUse(node) {
  return node.contains(document.activeElement) || isMarked(node) || Boolean(node.querySelector?.("td :checked"));
}

function isMarked(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

// Changes `old` to be like `fresh`, touching only what differs. What was typed or ticked is not in the markup.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (!isMarked(old)) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(":popover-open, select")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

function updateChildren(old, fresh) {
  const kind = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(kind(node))?.shift();
    if (match) update(match, node);
    return match ?? node;
  });
  for (const node of [...spare.values()].flat()) {
    if (inUse(node)) node.classList?.add("gone");
    else node.remove();
  }
  // Moving a node would take the focus from it, so the others move round it.
  let previous = null;
  for (const node of wanted) {
    const inPlace = node.isConnected && (node.previousSibling === previous || inUse(node));
    if (!inPlace && previous) previous.after(node);
    else if (!inPlace) old.prepend(node);
    previous = node;
  }
}

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.title = moment.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    if (time.matches(".exact")) time.textContent = moment.toLocaleString("sv"); // 2030-01-02 15:04:05
  }
}

function showSelection() {
  for (const form of document.querySelectorAll("form.selectable")) {
    const boxes = form.querySelectorAll("td [type=checkbox]").length;
    const ticked = form.querySelectorAll("td :checked").length;
    form.querySelector("output").value = ticked;
    Object.assign(form.querySelector("th [type=checkbox]"), {
      checked: ticked > 0 && ticked === boxes,
      indeterminate: ticked > 0 && ticked < boxes,
    });
  }
}

function showLiveness() {
  live.hidden = !document.querySelector("main[data-live]");
  live.textContent = paused ? "Paused" : trouble || "Live";
  live.className = paused ? "idle" : trouble ? "bad" : "good";
  live.setAttribute("aria-pressed", !paused);
  stale.hidden = !trouble || Boolean(document.getElementById("problem"));
  if (stale.querySelector("b").textContent !== trouble) stale.querySelector("b").textContent = trouble;
}

async function refresh() {
  const reply = await fetch(location.href, {
    headers: { "Later-Refresh": "1" },
    signal: AbortSignal.timeout(LONGEST_WAIT),
  });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [main, fresh] = [document, page].map((each) => each.querySelector("main#main"));
  // In an outage the last figures stay, under a warning, and so does whatever the reader was doing.
  const shown = fresh && (reply.ok || reply.status === 404);
  const refused = reply.redirected || reply.status === 401 || reply.status === 403;
  trouble = shown ? "" : refused ? "Signed out" : fresh && reply.status === 503 ? "Store unavailable" : "Offline";
  if (!shown || paused) return;
  showLocalTimes(fresh);
  update(main, fresh);
  document.title = page.title;
  showSelection();
}

async function keepRefreshing() {
  for (let took = 0; ; ) {
    await new Promise((wake) => setTimeout(wake, Math.max(REFRESH_EVERY, 4 * took)));
    const began = performance.now();
    const wanted = !paused && !live.hidden && !document.hidden && !document.querySelector(":popover-open");
    if (wanted) await refresh().catch(() => (trouble = "Offline"));
    took = Math.min(performance.now() - began, LONGEST_WAIT / 4);
    showLiveness();
  }
}

live.addEventListener("click", () => {
  paused = !paused;
  sessionStorage.setItem("later-paused", paused ? "yes" : "no");
  showLiveness();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("th [type=checkbox]")) {
    for (const box of target.form.querySelectorAll("td [type=checkbox]")) box.checked = target.checked;
  }
  showSelection();
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("main [type=search]");
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), select")) {
    event.preventDefault();
    search.focus();
  }
  // Enter would send the form by its first button. Going to the buttons also saves tabbing through every row.
  if (event.key === "Enter" && event.target.matches(".selectable [type=checkbox]")) {
    event.preventDefault();
    event.target.form.querySelector(".selection button").focus();
  }
});

// Leaves empty filters out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

showLocalTimes(document);
showSelection();
showLiveness();
keepRefreshing();
// A change of many jobs goes on a step at a time, for as long as its page is open.
document.querySelector("form[data-continues]")?.requestSubmit();
