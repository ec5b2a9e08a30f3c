export { TransactionsView as default } from "@/components/transactions/transactions-view";

export const metadata = { title: "Transactions" };
