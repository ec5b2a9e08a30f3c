import type { report as reportTable } from "../../../../db/schema/subscriptions";
import { deliveryError } from "../../../destinations/delivery-error";
import { safeFilename } from "../../../destinations/filenames";
import { messageOf } from "../../../model/errors";
import { LIMITS } from "../../../model/limits";

export type Report = Pick<typeof reportTable.$inferSelect, "filename" | "contentType" | "body">;

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+( *;[\x20-\x7e]*)?$/;

function badReport(message: string, cause = "bad-report"): Error {
  return deliveryError(message, { cause, permanent: true });
}

function jsonBytes(value: unknown): Buffer {
  try {
    return Buffer.from(JSON.stringify(value) ?? "null");
  } catch (error) {
    throw badReport(`The task's result cannot be written as JSON: ${messageOf(error)}`);
  }
}

async function bytesOf(body: unknown): Promise<Buffer> {
  if (typeof body === "string") return Buffer.from(body);
  if (body instanceof ArrayBuffer) return Buffer.from(body);
  if (ArrayBuffer.isView(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (body instanceof Blob) return Buffer.from(await body.arrayBuffer());
  if (!(Symbol.asyncIterator in Object(body))) return jsonBytes(body);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<string | Uint8Array>) {
    const bytes = Buffer.from(chunk);
    chunks.push(bytes);
    size += bytes.length;
    if (size > LIMITS.reportBytes) break;
  }
  return Buffer.concat(chunks);
}

async function readResult(result: unknown, name: string): Promise<Report> {
  const { filename, contentType, body } = Object(result) as Record<string, unknown>;
  if (body === undefined || (typeof filename !== "string" && typeof contentType !== "string")) {
    const json = jsonBytes(result);
    return { filename: safeFilename(`${name}.json`), contentType: "application/json", body: json };
  }
  const type =
    contentType ?? (typeof body === "string" ? "text/plain; charset=utf-8" : "application/octet-stream");
  if (typeof type !== "string" || type.length > 200 || !MEDIA_TYPE.test(type)) {
    throw badReport(
      `contentType: expected a media type such as "text/csv", not "${String(type).slice(0, 100)}"`,
    );
  }
  return {
    filename: safeFilename(typeof filename === "string" ? filename : name),
    contentType: type,
    body: await bytesOf(body),
  };
}

/** Whether a task has nothing to report: it returned no value, or a file with no body. An empty text or list is a report. */
export function isNothing(result: unknown): boolean {
  if (result === undefined || result === null) return true;
  const file = Object(result) as Record<string, unknown>;
  const isFile = typeof file.filename === "string" || typeof file.contentType === "string";
  return isFile && "body" in file && (file.body === undefined || file.body === null);
}

/** What a subscription's task returned, as a file: `{ filename, contentType, body }`, or else any JSON. */
export async function toReport(result: unknown, subscriptionName: string): Promise<Report> {
  const report = await readResult(result, subscriptionName);
  if (report.body.length <= LIMITS.reportBytes) return report;
  throw badReport(
    `The report is larger than the limit of ${LIMITS.reportBytes / 2 ** 20} MiB`,
    "report-too-large",
  );
}
