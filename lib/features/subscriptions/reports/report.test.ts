import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { attachmentHeader, safeFilename } from "../../../destinations/filenames";
import { toReport } from "./report";

test.each([
  ["text", "ab"],
  ["bytes within a larger buffer", new Uint8Array([0, 97, 98, 0]).subarray(1, 3)],
  ["a Blob", new Blob(["ab"])],
  ["a stream", Readable.from(["a", Buffer.from("b")])],
])("a body may be %s", async (_, body) => {
  const file = { filename: "r.csv", contentType: "text/csv" };
  expect(await toReport({ ...file, body }, "Sales")).toEqual({ ...file, body: Buffer.from("ab") });
});

test.each([[{ body: "of a letter" }], [[1]], ["text"], [null]])("%j is sent as JSON", async (result) => {
  const { body, ...file } = await toReport(result, "Sales/EU");
  expect(file).toEqual({ filename: "Sales_EU.json", contentType: "application/json" });
  expect(JSON.parse(body.toString())).toEqual(result);
});

test("what cannot be sent is refused with its cause", async () => {
  await expect(toReport({ filename: "r", body: Buffer.alloc(25 * 2 ** 20 + 1) }, "s")).rejects.toThrow(
    "limit of 25 MiB",
  );
  await expect(toReport({ contentType: "text/csv\r\nX: 1", body: "" }, "s")).rejects.toThrow("contentType");
  await expect(toReport({ sum: 1n }, "s")).rejects.toThrow("JSON");
});

test("a file's name is one short segment, and safe in a header", () => {
  expect(["../a\r\n.csv", "..", ""].map(safeFilename)).toEqual([".._a__.csv", "report", "report"]);
  const long = safeFilename(`${"報".repeat(500_000)}.pdf`);
  expect([Buffer.byteLength(long) <= 200, long.endsWith(".pdf")]).toEqual([true, true]);
  expect(attachmentHeader("März (1).csv")).toBe(
    `attachment; filename="M_rz (1).csv"; filename*=UTF-8''M%C3%A4rz%20%281%29.csv`,
  );
});
