// Shows the panel of the access that was selected, in the source or from a finding.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-access]");
  if (!button) return;
  const selected = button.dataset.access;
  for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== selected;
  for (const chip of document.querySelectorAll(".chip")) {
    const pressed = chip.dataset.access === selected;
    chip.setAttribute("aria-pressed", pressed);
    if (pressed && chip !== button) chip.scrollIntoView({ block: "center" });
  }
});
