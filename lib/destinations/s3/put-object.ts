import { idSchema } from "../../model/validate";
import { deliveryError } from "../delivery-error";
import type { Body } from "../model/declaration";
import type { Writer } from "../replacing";
import { requestS3, s3Error, type S3Reply, type Store } from "./request";

// An object's metadata says whose report it is. A write looks at that, and is made on condition that the object is still
// the one that it saw. So no lock is held while a report is on its way.

export interface S3Object {
  bucket: string;
  key: string;
  contentType: string;
  body: Body;
  writer: Writer & { dueAt: Date };
  /** Why the object that is there may not be replaced. */
  faultOfReplacing(present: Writer): Promise<Error | undefined>;
}

const DUE_AT = "x-amz-meta-signalbox-due-at";
const SUBSCRIPTION = "x-amz-meta-signalbox-subscription";
const ROW = "x-amz-meta-signalbox-row";
const TRIES = 4;

function writerOfObject({ headers }: S3Reply): Writer {
  const dueAt = new Date(String(headers[DUE_AT]));
  const id = (header: string): string | null => idSchema.safeParse(headers[header]).data ?? null;
  return {
    dueAt: Number.isNaN(dueAt.getTime()) ? null : dueAt,
    subscriptionId: id(SUBSCRIPTION),
    rowDeliveryId: id(ROW),
  };
}

/** Whether another writer has changed or deleted the object since it was looked at. */
function lostRace({ status, text }: S3Reply): boolean {
  return status === 412 || /<Code>(ConditionalRequestConflict|NoSuchKey)</.test(text);
}

export async function putObject(object: S3Object, store: Store, signal?: AbortSignal): Promise<void> {
  const { bucket, key, body, writer } = object;
  const where = `s3://${bucket}/${key}`;
  for (let tries = 0; tries < TRIES; tries++) {
    // The answer to a HEAD has no body. So a refusal is left to the PUT, whose answer says why.
    const present = await requestS3({ method: "HEAD", bucket, key }, store, signal);
    if (present.status >= 500 || present.status === 429) throw s3Error(present);
    const exists = present.status === 200;
    const fault = exists && (await object.faultOfReplacing(writerOfObject(present)));
    if (fault) throw fault;

    const headers = {
      "content-type": object.contentType,
      [DUE_AT]: writer.dueAt.toISOString(),
      ...(writer.subscriptionId && { [SUBSCRIPTION]: writer.subscriptionId }),
      ...(writer.rowDeliveryId && { [ROW]: writer.rowDeliveryId }),
      ...(exists ? { "if-match": present.headers.etag ?? "*" } : { "if-none-match": "*" }),
    };
    const reply = await requestS3({ method: "PUT", bucket, key, headers, body }, store, signal);
    if (reply.status >= 200 && reply.status < 300) return;
    if (!lostRace(reply)) throw s3Error(reply);
    // Without the right to list, a missing object is a 403 too, and it may have been written just now.
    if (present.status === 403 && tries > 0) {
      throw deliveryError(
        `"${where}" exists, and the keys may not read it to see which report is newer. Allow them s3:GetObject`,
        {
          cause: "s3-access-denied",
          permanent: true,
        },
      );
    }
  }
  throw deliveryError(`"${where}" kept changing while the report was being written`, {
    cause: "s3-conflict",
  });
}
