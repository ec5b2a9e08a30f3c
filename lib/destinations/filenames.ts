/** Text that is safe as one segment of a path on any system, and in a header. */
export function safeFilename(text: string): string {
  const short = text.length > 400 ? text.slice(0, 200) + text.slice(-200) : text;
  const safe = [...short.replace(/[/\\:*?"<>|\p{Cc}\p{Surrogate}]/gu, "_").trim()];
  // File systems count bytes. The end is kept for its extension.
  while (Buffer.byteLength(safe.join("")) > 200)
    safe.splice(Math.floor(safe.length / 2), Math.ceil(safe.length / 20));
  return safe.join("").replace(/^\.*$/, "report");
}

/** The Content-Disposition header of a file to be saved, with its name in both ASCII and UTF-8. */
export function attachmentHeader(filename: string): string {
  const encoded = encodeURIComponent(filename).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename="${filename.replace(/[^\x20-\x7e]|["\\]/g, "_")}"; filename*=UTF-8''${encoded}`;
}
