const MASK = "…";
const MOST_VALUES = 1000;
/** A value is known by this much of its start, since a message may have cut it short. */
const PREFIX = 16;
/** A task may throw a line of its payload as the whole message, which is then all that names the cause. */
const LONGEST_OWN_MESSAGE = 200;
/** Of a value that is only a URL, the part that stays. */
const URL_ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^\s/?#\\]+(?:[/?#\\](?=\S*$)|$)/i;

type Span = [start: number, end: number];

function leavesOf(payload: unknown): [key: string, value: string][] {
  const leaves: [string, string][] = [];
  const entries: [string, unknown][] = [["", payload]];
  for (const [key, value] of entries) {
    if (typeof value === "string" || typeof value === "number") leaves.push([key, String(value)]);
    else if (value && typeof value === "object")
      entries.push(...Object.entries(value).slice(0, Math.max(0, MOST_VALUES - entries.length)));
  }
  return leaves;
}

/** As it is, in JSON, in SQL, on one line, and cut to its first. */
function spellingsOf(value: string): Set<string> {
  const spellings = [
    value,
    JSON.stringify(value).slice(1, -1),
    value.replaceAll("'", "''"),
    value.replace(/\s+/g, " "),
    value.split("\n", 1)[0] ?? "",
  ];
  return new Set(spellings.map((text) => text.trim()).filter(Boolean));
}

/** A short word or number may well be the message's own. */
function isDistinctive(text: string): boolean {
  return text.length >= (/^[a-z]+$/.test(text) ? 12 : 6);
}

function* quotedOrAfterKey(message: string, text: string, key: string): Generator<Span> {
  if (!message.includes(text)) return;
  const escaped = (plain: string): string => plain.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const afterKey =
    key && message.includes(key) ? `|(?<=\\b${escaped(key)}"?(?:: ?|=))${escaped(text)}\\b` : "";
  const pattern = new RegExp(`(?<=["'\`])${escaped(text)}(?=["'\`])${afterKey}`, "g");
  for (const { index } of message.matchAll(pattern)) yield [index, index + text.length];
}

function* wholeOrCutShort(message: string, text: string): Generator<Span> {
  for (const head of new Set([text, text.slice(0, PREFIX)])) {
    for (let start = message.indexOf(head); start >= 0;) {
      let end = start + head.length;
      while (end < message.length && message[end] === text[end - start]) end++;
      yield [start, end];
      start = message.indexOf(head, end);
    }
  }
  for (let length = 1; length < PREFIX; length++) {
    const head = text.slice(0, length);
    if (message.endsWith(head) && isDistinctive(head)) yield [message.length - head.length, message.length];
  }
}

/** A message without the values of a payload. One that is only a URL keeps its host. */
export function withoutValues(message: string, payload: unknown): string {
  const hidden = new Uint8Array(message.length);
  const mayBeOwn = message.length <= LONGEST_OWN_MESSAGE && !message.includes("\n");
  for (const [key, value] of leavesOf(payload)) {
    if (mayBeOwn && value === message) continue;
    const kept = URL_ORIGIN.exec(value)?.[0].length ?? 0;
    for (const text of spellingsOf(value.trimStart().slice(0, Math.max(message.length, PREFIX)))) {
      const spans = isDistinctive(text)
        ? wholeOrCutShort(message, text)
        : quotedOrAfterKey(message, text, key);
      for (const [start, end] of spans) hidden.fill(1, start + kept, end);
    }
  }
  return message
    .split("")
    .map((character, at) => (!hidden[at] ? character : hidden[at - 1] ? "" : MASK))
    .join("");
}
