import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FindingView } from "@/components/findings/finding-view";

interface Props {
  params: Promise<{ id: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Finding #${(await params).id}` };
}

export default async function FindingPage({ params }: Props): Promise<ReactNode> {
  return <FindingView id={(await params).id} />;
}
