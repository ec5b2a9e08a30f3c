/** What a colour means: fine, at work, needs a look, broken, or nothing in particular. */
export type Tone = "ok" | "busy" | "warn" | "bad" | "neutral";

export const TONE_TEXT: Record<Tone, string> = {
  ok: "text-ok",
  busy: "text-busy",
  warn: "text-warn",
  bad: "text-bad",
  neutral: "text-muted",
};

export const TONE_FILL: Record<Tone, string> = {
  ok: "bg-ok-soft",
  busy: "bg-busy-soft",
  warn: "bg-warn-soft",
  bad: "bg-bad-soft",
  neutral: "bg-sunken",
};
