import MailComposer from "nodemailer/lib/mail-composer";
import { expect, test } from "vitest";
import { readMail } from "./read-mail";

test("a mail is shown with its subject and its report decoded, even when only its start was kept", async () => {
  const attachments = [
    { filename: "backlog.csv", contentType: "text/csv", content: Buffer.from("team\nRéseau\n".repeat(100)) },
  ];
  const raw = await new MailComposer({
    to: "a@example.com",
    subject: "Rückstand",
    text: "Attached",
    attachments,
  })
    .compile()
    .build();
  const { subject, text } = await readMail(raw.toString().slice(0, -500));
  expect(subject).toBe("Rückstand");
  expect(text).toMatch(/^To: a@example.com$[^]*^--- backlog.csv \(text\/csv\)\nteam\nRéseau$/m);
});
