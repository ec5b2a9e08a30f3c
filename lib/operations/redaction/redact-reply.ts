import type { Redactor } from "./redactor";

/** Every JSON reply of every route passes through here. */
export async function redactReply(response: Response, redactor: Redactor | undefined): Promise<Response> {
  const { headers, status } = response;
  if (!redactor || !/^[^;]*[/+](x-nd)?json\b/i.test(headers.get("content-type") ?? "")) return response;
  const text = await response.text();
  // A file is a user's from its first byte to its last.
  const isFile = headers.has("content-disposition");
  return new Response(isFile ? redactor.data(text) : redactor.reply(text), { status, headers });
}
