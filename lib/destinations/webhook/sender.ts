import { hostFault, NOT_ALLOWED } from "../allowed-domains";
import { deliveryError } from "../delivery-error";
import { attachmentHeader } from "../filenames";
import type { Sender } from "../model/declaration";
import type { ExchangeSettings } from "./exchange";
import { keepConnections } from "./open-request";
import { sendWebhook } from "./send-webhook";
import { secretFromVariable } from "./signing-secret";

type Settings = { webhook: ExchangeSettings & { allowEnv: string[] } };

export function createSender({ webhook }: Settings): Sender<{ url: string }> {
  const settings = { ...webhook, kept: keepConnections() };
  return {
    send({ url }, outgoing, { signal }) {
      const barred = hostFault(new URL(url).hostname, outgoing.limit, webhook.allowHosts);
      if (barred) throw deliveryError(barred, { cause: NOT_ALLOWED, permanent: true });
      const { secretEnv, contentType, body } = outgoing;
      const secret = outgoing.secret ?? (secretEnv && secretFromVariable(secretEnv, webhook.allowEnv));
      const headers = {
        "content-disposition": attachmentHeader(outgoing.filename),
        "signalbox-delivery": outgoing.id,
        "signalbox-subscription": encodeURIComponent(outgoing.name),
        "signalbox-due-at": outgoing.dueAt.toISOString(),
      };
      const id = `msg_${outgoing.messageId}`;
      return sendWebhook({ url, id, secret, contentType, body, headers }, settings, signal);
    },
  };
}
