// Whoever has the whole of a webhook's URL can often post to it.

/** Stands in for all that follows a URL's host. */
export const HIDDEN_PATH = "/…";

const URL_PATH = /^(https?:\/\/+[^/?#\\]+)(?:[?#\\]|\/.).*/is;

/** `https://hooks.example.com/…`. Text that is no URL comes back as it is. */
export function hostOnly(url: string): string {
  return url.replace(URL_PATH, `$1${HIDDEN_PATH}`);
}

export function isHostOnly(url: string): boolean {
  return url.endsWith(HIDDEN_PATH) && hostOnly(url) === url;
}

/** What follows a host, up to the punctuation of the sentence around it. */
export const TAIL = String.raw`[^\s"<>]*[^\s"'<>.,;:)\]\x60]`;

/** A URL of any scheme but `file`, a host and path with no scheme, a request line, and a path with a query. */
const PATHS_IN_TEXT = [
  [String.raw`(?<=[a-z\d]://)[^\s/"]*@`, ""],
  [String.raw`(?<=[a-z\d]://)([^\s/?#\\"<>]+)[/?#\\]${TAIL}`, `$1${HIDDEN_PATH}`],
  [
    String.raw`(?<![\w./-])((?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?|[\w.-]+:\d{2,5})/(?![\w./-]+\.[cm]?[jt]sx?:\d)${TAIL}`,
    `$1${HIDDEN_PATH}`,
  ],
  [String.raw`(\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|URL from):? ["']?)/${TAIL}`, `$1${HIDDEN_PATH}`],
  [String.raw`(?<![^\s"'(])/[^\s"<>?]*\?${TAIL}`, HIDDEN_PATH],
] as const;

/** Text in which each URL is cut to its host. The paths of files stay. */
export function withoutUrlPaths(text: string): string {
  if (!text.includes("/")) return text;
  return PATHS_IN_TEXT.reduce(
    (masked, [pattern, mask]) => masked.replace(new RegExp(pattern, "g"), mask),
    text,
  );
}

/** How the error of a refused webhook begins. It goes on to quote the receiver, which may repeat the URL. */
export const RECEIVER_ANSWERED = "The receiver answered";

/** Patterns for the paths, queries and passwords of any URLs in a receiver's answer, and what replaces each. */
export const ANSWER_MASKS = [
  [String.raw`//[^\s/@]*@`, "//"],
  [String.raw`(?<![</])[/?](?!/)[^\s"'<>]*[^\s"'<>.,]`, HIDDEN_PATH],
] as const;

/** Masks what follows `RECEIVER_ANSWERED` to the end of the text, since an answer may have many lines. */
export function maskAnswers(text: string): string {
  return text.replace(new RegExp(`${RECEIVER_ANSWERED}.*`, "s"), (answer) =>
    ANSWER_MASKS.reduce((masked, [pattern, mask]) => masked.replace(new RegExp(pattern, "g"), mask), answer),
  );
}

/** Shorter parts of a URL are words such as `hooks`, which a receiver's answer may well use. */
const SHORTEST_SECRET = 8;

/** A receiver's answer without the parts of the URL's path and query that could be secrets, wherever they stand. */
export function withoutUrlParts(answer: string, url: string): string {
  const { pathname, search, searchParams } = new URL(url);
  return [...searchParams.values(), ...(pathname + search).split(/[/?&=]/)]
    .filter((part) => part.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .reduce((text, part) => text.replaceAll(part, "…"), answer);
}

export function withoutPasswords(text: string): string {
  return text.replace(/(:\/\/[^\s:/@]*:)\S*@/g, "$1***@").replace(/(password=)[^\s&]+/gi, "$1***");
}
