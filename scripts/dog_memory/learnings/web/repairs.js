// The commands that update, confirm or forget a stale entry, ready to copy.

/** One word for sh, bash, zsh and fish. Between single quotes, fish takes \\ and \' for escapes. */
function shellWord(text) {
  if (/^[\w/.:-]+$/.test(text)) return text;
  return `'${text.replace(/'|\\(?=['\\]|$)/g, (sign) => `'\\${sign}'`)}'`;
}

function commandRow(name, command) {
  const code = element("code", "", command);
  const copy = button("", async () => {
    getSelection().selectAllChildren(code);
    const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    copy.textContent = isCopied || document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }, "Copy");
  copy.setAttribute("aria-label", `Copy the command to ${name.toLowerCase()} it`);
  return element("div", "command", element("span", "", name), code, copy);
}

function repairsOf(card, launcher) {
  // One of the team's is not the user's to forget.
  const dropping = card.team ? "Mute" : "Forget";
  const where = card.folder ? element("code", "", card.folder) : "a project that its knowledge base is kept for";
  return element(
    "div",
    "repairs",
    element("p", "", "Run one of these in Claude Code, started in ", where, ":"),
    commandRow("Update", `/dog:memory update ${card.id}`),
    commandRow("Confirm", `/dog:memory confirm ${card.id}`),
    commandRow(dropping, `/dog:memory ${dropping.toLowerCase()} ${card.id}`),
    element("details", "", element("summary", "", "Or in a terminal"), ...inTerminal(card, launcher, dropping)),
  );
}

function inTerminal(card, launcher, dropping) {
  const [cd, dog] = [card.folder ? `cd ${shellWord(card.folder)} && ` : "", shellWord(launcher)];
  const moves = new Map(card.moves);
  const files = moves.size ? card.files.map((path) => moves.get(path) ?? path) : undefined;
  const saving = (text) => {
    const draft = JSON.stringify({ replaces: card.id, files, ...text });
    return `${cd}printf %s ${shellWord(draft)} | ${dog} save -`;
  };
  const title = Object.assign(element("input", "field"), { value: card.title });
  const body = Object.assign(element("textarea", "field"), { value: card.body, rows: 4 });
  const updating = () => saving({ title: title.value, body: body.value });
  const update = commandRow("Update", updating());
  for (const field of [title, body]) {
    field.addEventListener("input", () => (update.querySelector("code").textContent = updating()));
  }
  return [
    commandRow("Confirm", saving({})),
    commandRow(dropping, `${cd}${dog} ${dropping.toLowerCase()} ${card.id}`),
    element("p", "", "To update it, change the text here, then copy the command below."),
    element("label", "", "Title", title),
    element("label", "", "Text", body),
    update,
  ];
}
