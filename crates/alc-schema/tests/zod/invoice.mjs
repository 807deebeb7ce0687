// Prints the schema that Zod writes for an invoice. Its argument is `input` or `output`.
import { z } from 'zod';

const money = z.number().min(0).multipleOf(0.01);

const line = z
  .strictObject({
    sku: z
      .string()
      .regex(/^[A-Z]{2}-[0-9]+$/)
      .max(8)
      .describe('The stock code'),
    count: z.int().positive().max(100),
    price: money,
  })
  .meta({ id: 'Line' });

/** @type {z.ZodType} */
const section = z
  .object({ title: z.string().min(1), parts: z.array(z.lazy(() => section)).default([]) })
  .meta({ id: 'Section' });

/** @type {z.ZodType} */
const payment = z
  .discriminatedUnion('method', [
    z.object({ method: z.literal('card'), amount: money }),
    z.object({ method: z.literal('split'), shares: z.array(z.lazy(() => payment)) }),
  ])
  .meta({ id: 'Payment' });

const invoice = z.object({
  issued: z.iso.date(),
  sent: z.iso.datetime({ offset: true }),
  lines: z.array(line).min(1).max(3),
  currency: z.enum(['EUR', 'USD']).default('EUR'),
  taxes: z.record(z.string(), money),
  terms: section,
  payment,
  discount: z.number().min(0).max(1),
  place: z.tuple([z.string(), z.int()]),
  tags: z.array(z.union([z.number(), z.string()])),
  paid: z.boolean(),
  buyer: z.string().nullable(),
  note: z.string().optional(),
});

const io = process.argv[2] === 'input' ? 'input' : 'output';
console.log(JSON.stringify(z.toJSONSchema(invoice, { io })));
