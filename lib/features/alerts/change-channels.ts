import { and, eq, isNotNull } from "drizzle-orm";
import { randomUUID } from "node:crypto";
import { transaction } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { alertChannel } from "../../../db/schema/alerts";
import { readIdentity } from "../../config/identity";
import { variableFault } from "../../destinations/webhook/model/secret";
import { messageOf, SignalboxError } from "../../model/errors";
import { pick } from "../../model/pick";
import { didYouMean } from "../../model/text/suggest";
import type { Call } from "../../server/route";
import { composeNotice } from "./compose";
import type { ChannelTest, ChannelView } from "./model/api";
import { MAX_CHANNELS, NO_MAIL_SERVER, type Channel } from "./model/config";
import { listChannels } from "./read-alerts";
import { noteOutcome } from "./sending/outbox";
import { sendAlert } from "./sending/send-alert";
import { readSetup } from "./stored-settings";

function findChannel<Item extends { name: string }>(name: string, items: Item[]): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name);
  throw new SignalboxError("not_found", `There is no channel "${name}".${didYouMean(name, names)}`);
}

const AUDITED = ["type", "to", "signed", "minSeverity", "kinds"] as const;

export function addChannel(call: Call<unknown, unknown, Channel>): Promise<ChannelView> {
  const { sql, body, actor, audit } = call;
  return transaction(sql, async (tx) => {
    const { smtp, channels, allowEnv = [] } = await readSetup(tx);
    if (body.type === "email" && !smtp) throw new SignalboxError("conflict", NO_MAIL_SERVER);
    const refused =
      body.type === "webhook" && typeof body.secret === "object" && variableFault(body.secret.env, allowEnv);
    if (refused) throw new SignalboxError("invalid", `secret: ${refused}`);
    if (channels.length >= MAX_CHANNELS)
      throw new SignalboxError("conflict", `There are ${MAX_CHANNELS} channels, which is the limit.`);
    const added = await orm(tx)
      .insert(alertChannel)
      .values({ name: body.name, definition: body, addedBy: actor })
      .onConflictDoNothing()
      .returning();
    if (added.length === 0)
      throw new SignalboxError("conflict", `name: a channel is already named "${body.name}"`);
    const channel = findChannel(body.name, await listChannels(tx));
    await audit(tx, { target: body.name, after: pick(channel, AUDITED) });
    return channel;
  });
}

export function removeChannel({ sql, params: { name }, audit }: Call<{ name: string }>): Promise<void> {
  return transaction(sql, async (tx) => {
    const channel = findChannel(name, await listChannels(tx));
    if (!channel.added)
      throw new SignalboxError("conflict", `The channel "${name}" is in the config. Remove it there.`);
    await orm(tx)
      .delete(alertChannel)
      .where(and(eq(alertChannel.name, name), isNotNull(alertChannel.addedBy)));
    await audit(tx, { before: pick(channel, AUDITED) });
  });
}

/** Sent by this console, since it is the one that must manage alone when every node is down. */
export async function testChannel(call: Call<{ name: string }>): Promise<ChannelTest> {
  const { sql, params, actor, audit, context } = call;
  const settings = await readSetup(sql);
  const named = settings.channels.map((channel) => ({ ...channel, name: channel.definition.name }));
  const channel = findChannel(params.name, named);
  const text = `${actor} is testing the channel "${channel.name}". Nothing is wrong.`;
  const content = composeNotice("test", "Test alert", text, settings, "/settings");
  const message = { id: randomUUID(), content, accepted: [] };
  const environment = context.environment ?? (await readIdentity(sql)).environment;
  const error = await sendAlert(channel, message, { settings, env: context.env, environment }).then(
    () => null,
    messageOf,
  );
  await noteOutcome(sql, channel.name, error);
  await audit(sql, { detail: { sent: error === null } });
  return { sent: error === null, error };
}
