import { attachmentHeader } from "../filenames";
import type { Sender } from "../model/declaration";
import { sendWebhook, type WebhookSettings } from "./send-webhook";
import { secretFromVariable } from "./signing-secret";

export function createSender({
  webhook,
}: {
  webhook: WebhookSettings & { allowEnv: string[] };
}): Sender<{ url: string }> {
  return {
    send({ url }, outgoing, { signal }) {
      const { secretEnv, contentType, body } = outgoing;
      const secret = outgoing.secret ?? (secretEnv && secretFromVariable(secretEnv, webhook.allowEnv));
      const headers = {
        "content-disposition": attachmentHeader(outgoing.filename),
        "signalbox-delivery": outgoing.id,
        "signalbox-subscription": encodeURIComponent(outgoing.name),
        "signalbox-due-at": outgoing.dueAt.toISOString(),
      };
      return sendWebhook(
        { url, id: `msg_${outgoing.messageId}`, secret, contentType, body, headers },
        webhook,
        signal,
      );
    },
  };
}
