openapi: 3.1.0
info: { title: Shop, version: "1" }
servers:
  - url: https://shop.example
paths:
  /orders:
    get:
      operationId: listOrders
      summary: Lists a customer's orders.
      parameters:
        - { name: customer, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: The orders
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Order" } }
  /refunds:
    post:
      operationId: createRefund
      summary: Pays back part of an order.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [customer, order, amount]
              properties:
                customer: { type: string }
                order: { type: integer }
                amount: { type: number, minimum: 0 }
      responses:
        "204": { description: It is paid }
components:
  schemas:
    Order:
      type: object
      required: [id, total]
      properties:
        id: { type: integer }
        total: { type: number }
