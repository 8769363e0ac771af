// Keyboard shortcuts, and the link that signs in. Every page works without this.

const items = [...document.querySelectorAll("[data-item]")];
let current;
let sending = false;

function signInFromLink() {
  const form = document.getElementById("sign-in");
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!form || !key) return;
  history.replaceState(null, "", location.pathname + location.search);
  form.elements.key.value = key;
  form.submit();
}

function choose(item) {
  current?.classList.remove("current");
  current = item;
  current?.classList.add("current");
}

function move(step) {
  const next = items[items.indexOf(current) + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

// A key belongs to the current item, or else to the page; never to another item.
function press(key) {
  const target = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key && [current, null].includes(each.closest("[data-item]")),
  );
  if (!target) return false;
  if (target.matches("input")) target.select();
  else target.click();
  target.parentElement.querySelector(":scope[open] > textarea")?.focus();
  return true;
}

function type(event) {
  const editor = event.target.closest("details");
  if (event.key === "Escape") {
    if (editor) editor.open = false;
    event.target.blur();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    editor?.querySelector("button").click();
  }
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) return type(event);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
  // A key that is held down must not decide on one memory after another.
  if (!event.repeat && press(event.key)) event.preventDefault();
});
addEventListener("focusin", (event) => choose(event.target.closest("[data-item]") ?? current));
addEventListener("change", (event) => event.target.closest(".filters select")?.form.submit());
addEventListener("submit", (event) => {
  if (sending) event.preventDefault();
  sending = event.target.method === "post";
});
addEventListener("pageshow", () => (sending = false));
addEventListener("hashchange", signInFromLink);

document.documentElement.classList.add("scripted");
choose(items.find((item) => `#${item.id}` === location.hash) ?? items[0]);
signInFromLink();
