import { maskForViewers } from "../../model/masking/for-viewers";
import type { Identity } from "../access/identity";
import type { Redactor } from "../../model/masking/redactor";

/** Every JSON reply of every route passes through here, once for each asker. */
export async function redactReply(response: Response, redactor: Redactor, who?: Identity): Promise<Response> {
  const { headers, status } = response;
  if (!/^[^;]*[/+](x-nd)?json\b/i.test(headers.get("content-type") ?? "")) return response;
  const bytes = Buffer.from(await response.arrayBuffer());
  const text = bytes.toString();
  // A file is a user's from its first byte to its last.
  const redacted = headers.has("content-disposition") ? redactor.data(text) : redactor.reply(text);
  const shown = who?.role === "viewer" ? maskForViewers(redacted) : redacted;
  return new Response(shown === text ? bytes : shown, { status, headers });
}
