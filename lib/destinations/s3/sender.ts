import { deliveryError, notConfigured } from "../delivery-error";
import type { Sender } from "../model/declaration";
import { fillPath } from "../placeholders";
import { replacingFault, writerOf, type Writer } from "../replacing";
import { keepConnections } from "../webhook/open-request";
import { bucketFault, pathSchema, type S3Settings } from "./model/settings";
import { putObject } from "./put-object";

const KEY_BYTES = 1024;

function keyFault(key: string): string | undefined {
  if (Buffer.byteLength(key) > KEY_BYTES) return `is longer than S3's limit of ${KEY_BYTES} bytes`;
  return pathSchema.safeParse(key).error?.issues[0]?.message;
}

export function createSender({ s3 }: { s3?: S3Settings }): Sender<{ bucket: string; path: string }> {
  const store = s3 && { ...s3, kept: keepConnections() };
  return {
    sentTo: ({ bucket, path }, outgoing) => `s3://${bucket}/${fillPath(path, outgoing)}`,
    async send({ bucket, path }, outgoing, { sql, signal }) {
      if (!store) throw notConfigured("deliveries.s3");
      const unlisted = bucketFault(bucket, store.buckets);
      if (unlisted)
        throw deliveryError(`Nothing was written: ${unlisted}`, {
          cause: "bucket-not-allowed",
          permanent: true,
        });
      const key = fillPath(path, outgoing);
      const fault = keyFault(key);
      if (fault)
        throw deliveryError(`The key "${key.slice(0, 200)}" ${fault}`, {
          cause: "bad-path",
          permanent: true,
        });
      const { contentType, body } = outgoing;
      const faultOfReplacing = (present: Writer): Promise<Error | undefined> =>
        replacingFault(sql, `s3://${bucket}/${key}`, present, outgoing);
      await putObject(
        { bucket, key, contentType, body, writer: writerOf(outgoing), faultOfReplacing },
        store,
        signal,
      );
    },
  };
}
