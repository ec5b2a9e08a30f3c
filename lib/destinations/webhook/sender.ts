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
    send({ url }, parcel, { signal }) {
      const { secretEnv, contentType, body } = parcel;
      const secret = parcel.secret ?? (secretEnv && secretFromVariable(secretEnv, webhook.allowEnv));
      const headers = {
        "content-disposition": attachmentHeader(parcel.filename),
        "signalbox-delivery": parcel.id,
        "signalbox-subscription": encodeURIComponent(parcel.name),
        "signalbox-due-at": parcel.dueAt.toISOString(),
      };
      return sendWebhook(
        { url, id: `msg_${parcel.messageId}`, secret, contentType, body, headers },
        webhook,
        signal,
      );
    },
  };
}
