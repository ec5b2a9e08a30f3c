import PostalMime, { type Attachment } from "postal-mime";

const SHOWN_HEADERS = new Set(["from", "to", "date", "message-id"]);

function describeAttachment({ filename, mimeType, content }: Attachment): string {
  const readable = /^text\/|json$/.test(mimeType);
  const text = typeof content === "string" ? content : new TextDecoder().decode(content);
  return `--- ${filename ?? "attachment"} (${mimeType})\n${readable ? text : "Not text, so not shown."}`;
}

/** A mail as a person would read it. On the wire its subject and its report are encoded. */
export async function readMail(raw: string): Promise<{ subject: string; text: string }> {
  const { headers, subject = "", text = "", attachments } = await PostalMime.parse(raw);
  const shown = headers
    .filter(({ key }) => SHOWN_HEADERS.has(key))
    .map(({ originalKey, value }) => `${originalKey}: ${value}`);
  return {
    subject,
    text: [...shown, `Subject: ${subject}`, "", text, ...attachments.map(describeAttachment)].join("\n"),
  };
}
