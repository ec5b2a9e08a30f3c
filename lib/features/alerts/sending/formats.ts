import type { Alert } from "../model/api";

// Names and errors come from users, so each format keeps them as text.

const SLACK_HEADER_LENGTH = 150;
const SLACK_TEXT_LENGTH = 3000;

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, "")}…` : text;
}

/** So that a name cannot forge a line of ours, such as the link. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
}

function paragraphsOf({ text, finding, notes }: Alert): string[] {
  return [text, ...(finding?.release ? [`It opened under release ${finding.release}.`] : []), ...notes];
}

export function mailOf(alert: Alert): { subject: string; text: string } {
  const { title, url } = alert;
  const paragraphs = [...paragraphsOf(alert), ...(url ? [url] : [])].map(oneLine);
  return { subject: `[Signalbox] ${cut(oneLine(title), 200)}`, text: `${paragraphs.join("\n\n")}\n` };
}

function escapeSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/**
 * For a receiver that ignores blocks and `mrkdwn: false`, as Slack's imitators do. A zero-width space breaks a
 * mention, and a link whose words hide its address.
 */
function inertMarkup(text: string): string {
  return escapeSlack(oneLine(text))
    .replace(/(?<!\w)@/g, "@\u200b")
    .replaceAll("](", "]\u200b(");
}

export function slackMessageOf(alert: Alert): object {
  const { title, url } = alert;
  const plain = (words: string, length: number): object => ({
    type: "plain_text",
    text: cut(escapeSlack(oneLine(words)), length),
    emoji: false,
  });
  const link = url && `<${escapeSlack(url).replaceAll("|", "%7C")}|Open in Signalbox>`;
  return {
    text: [...[title, ...paragraphsOf(alert)].map(inertMarkup), ...(link ? [link] : [])].join("\n"),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: "header", text: plain(title, SLACK_HEADER_LENGTH) },
      ...paragraphsOf(alert).map((words) => ({ type: "section", text: plain(words, SLACK_TEXT_LENGTH) })),
      ...(link ? [{ type: "section", text: { type: "mrkdwn", text: link, verbatim: true } }] : []),
    ],
  };
}
