import type { Metadata } from "next";
import { headers } from "next/headers";
import type { ReactNode } from "react";
import { SignInForm } from "@/components/sign-in/sign-in-form";
import { HAS_USERS_HEADER } from "@/lib/server/access/model/session";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage(): Promise<ReactNode> {
  return <SignInForm hasUsers={(await headers()).get(HAS_USERS_HEADER) === "true"} />;
}
