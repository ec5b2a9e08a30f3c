import { transaction } from "../../../db/connection";
import { consoleUrl } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import { createLinkToken } from "../../server/access/links";
import { LINK_LIFETIME_MINUTES, SIGN_IN_PATH } from "../../server/access/model/session";
import { writeAudit } from "../../server/audit/write-audit";
import type { BaseContext } from "../toolkit/local-api";
import { say } from "../toolkit/output";

/** The link is alone on standard output. */
export async function printSignInLink({ sql, actor, json, printReply }: BaseContext): Promise<void> {
  const [{ base }] = await sql<[{ base: string | null }]>`
      select coalesce(
        (select settings ->> 'publicUrl' from signalbox.catalogue where kind = 'engine'),
        (select url from signalbox.console_address)) as base`;
  if (!base) {
    const remedy = "Start one with `signalbox start` or `signalbox console`.";
    throw new SignalboxError("conflict", `No console has run on this database yet. ${remedy}`);
  }
  const { token, expiresAt } = await transaction(sql, async (tx) => {
    const link = await createLinkToken(tx, actor, process.env.SIGNALBOX_TOKEN?.trim() || undefined);
    const after = { role: "admin", expiresAt: link.expiresAt };
    await writeAudit(tx, { actor, action: "token.create", target: "sign-in link", after });
    return link;
  });
  const url = consoleUrl(SIGN_IN_PATH, { basePath: base.replace(/\/+$/, ""), query: { token } });
  printReply({ url, expiresAt }, () => [url]);
  if (!json) say(`It signs a browser in as an admin, for the next ${LINK_LIFETIME_MINUTES} minutes.`);
}
