"use client";

import { useSearchParams } from "next/navigation";
import { useState, type ReactNode } from "react";
import type { SignedIn } from "@/lib/model/api/session";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { Logo } from "../shell/logo";
import { Button } from "../ui/button";
import { Field, Input } from "../ui/field";
import { Code, Notice } from "../ui/notice";

export function SignInForm(): ReactNode {
  const search = useSearchParams();
  const [submitted, setSubmitted] = useState(false);
  const signIn = useAction(
    (token: string) => api.post<SignedIn>("/session", { body: { token, next: search.get("next") } }),
    {
      quietErrors: true,
      onSuccess: ({ next }) => location.assign(next),
    },
  );
  const problem =
    signIn.error?.message ??
    (!submitted && search.has("failed") && "That sign-in link is not valid. Enter a current token.");
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-4 pb-32">
      <Logo />
      {/* POST, so that a submit before the script has loaded cannot put the token in the URL. */}
      <form
        method="post"
        className="flex flex-col gap-4 rounded-xl border bg-surface p-5"
        onSubmit={(event) => {
          event.preventDefault();
          setSubmitted(true);
          signIn.run((new FormData(event.currentTarget).get("token") as string).trim());
        }}
      >
        <h1 className="text-lg font-semibold tracking-tight">Sign in</h1>
        <Field label="Token">
          <Input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <Button type="submit" variant="primary" busy={signIn.busy}>
          Sign in
        </Button>
      </form>
      <p className="text-muted">
        The token is the value of <Code>SIGNALBOX_TOKEN</Code>. Where that is not set, use the sign-in link
        that Signalbox printed when it started.
      </p>
    </main>
  );
}
