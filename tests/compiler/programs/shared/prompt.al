(define prompt #<<END
Greet the user.
Be brief.
END
)
