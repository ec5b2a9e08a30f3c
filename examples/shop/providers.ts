// A real shop calls its providers here, and sends `key` as the idempotency header.

export const payments = {
  charge: async (cents: number, key: string) => ({ chargeId: `charge-${key}`, cents }),
  refund: async (chargeId: string, key: string) => ({ refundId: `refund-${key}`, chargeId }),
};

export const carrier = {
  ship: async (orderId: number, key: string) => ({ parcel: `parcel-${key}`, orderId }),
};
