;; A state machine, for a task with fixed stages. The agent works once in each state. If the state
;; has several events, a helper picks from an enum of them, so an illegal transition is impossible.
;; A state that is unknown, unreachable or has no path to a final state is a compile error.
;;
;; ```lisp
;; (deffsm-agent ticket
;;   :transitions ((open triaged => fixing) (fixing fixed => closed) (fixing broke => open)))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:transitions` | `((from event => to) …)` | Each state to the next |
;; | `:states` | `(name …)` | Those in the transitions, else `(working done)` |
;; | `:initial`, `:final` | A state; a list of states | The first; those with no way out |
;; | `:max-steps` | A count; the run fails if it needs more | 10, or the number of states |
;;
;; The answer is a record of `state`, `answer` and `path`. Event: `fsm-transition`. Bound:
;; steps × (*A* + *H*).

;; An edge is (from event to).
(define-for-syntax (edges-from state edges)
  (filter (lambda (edge) (= (first edge) state)) edges))

(define-for-syntax (reachable start edges)
  (loop ((seen (list start))) :max (+ 1 (length edges))
    (let* ((leaving (filter (lambda (edge) (contains? seen (first edge))) edges))
           (more (unique (append seen (map last leaving)))))
      (if (= (length more) (length seen)) seen (recur more)))))

(define-for-syntax (each items check) (map check items))

(define-for-syntax (check-names states named edges)
  (each named
        (lambda (state)
          (unless (contains? states state)
            (syntax-error state (format "there is no state named `{state}`")
                          :code ERR_UNKNOWN_NAME :known states))))
  (foldl (lambda (edge seen)
           (when (contains? seen (take edge 2))
             (syntax-error (nth edge 1) (format "`{}` has the event `{}` twice" (first edge) (nth edge 1))
                           :code ERR_DUPLICATE_NAME))
           (cons (take edge 2) seen))
         '() edges)
  (empty? (filter (lambda (state) (not (contains? states state))) named)))

(define-for-syntax (check-paths states initial finals edges)
  (let* ((live (filter (lambda (edge) (not (contains? finals (first edge)))) edges))
         (reached (reachable initial live)))
    (each edges
          (lambda (edge)
            (when (contains? finals (first edge))
              (syntax-warning (first edge) "the machine stops in a final state, so this is never taken"
                              :code WARN_UNREACHABLE))))
    (when (contains? finals initial)
      (syntax-error initial "the initial state is final, so the agent would never run"
                    :code ERR_INVALID_VALUE))
    (each states
          (lambda (state)
            (cond ((not (contains? reached state))
                   (syntax-error state (format "no transition leads from `{initial}` to `{state}`")
                                 :code ERR_INVALID_VALUE :hint "add a transition, or remove the state"))
                  ((empty? (filter (lambda (end) (contains? finals end)) (reachable state live)))
                   (syntax-error state (format "no final state can be reached from `{state}`")
                                 :code ERR_INVALID_VALUE :hint "add a transition, or list it in `:final`"))
                  (else null))))))

;; The event and the state that follow `state`. With one way on, there is nothing to ask.
(define-macro transition
  ((_ owner state report (from event to))
   (pair 'event 'to))
  ((_ owner state report (from event to) ...)
   :with ((judge (helper-agent owner state
                               (format "A task is in the state `{state}`. From the report of the work done there, name the event that happened: {}."
                                       (string-join (map (lambda (way) (format "`{}` leads to `{}`" (fst way) (snd way)))
                                                         (zip event to))
                                                    "; "))
                               (template (record (happened (enum event ...)))))))
   (route (get (judge report) happened)
     (event (pair 'event 'to)) ...)))

(define-pattern fsm
  :group state
  :description "Works through declared states; the model may pick only a legal transition."
  :keys (:transitions ((source:name event:name => target:name) ...) = ()
         :states (~and (_ _ ...) (declared:name ...)) = (compute (if (empty? source) '(working done) (unique (append source target))))
         :initial initial:name = (compute (first declared))
         :final (~or (listed:name ...) only:name) = #f
         :max-steps max-steps:count = (compute (max 10 (length declared))))
  :with ((edges (if (empty? source)
                    (map (lambda (step) (list (fst step) 'next (snd step))) (zip declared (rest declared)))
                    (template ((source event target) ...))))
         (finals (cond (only (list only))
                       ((empty? listed) (filter (lambda (state) (empty? (edges-from state edges))) declared))
                       (else listed)))
         ((active ...) (filter (lambda (state) (not (contains? finals state))) (unique declared))))
  :do (when (check-names declared (append (list initial) finals source target) edges)
        (check-paths declared initial finals edges))
  (:wrap
    (lambda (next input)
      (loop ((current string (compute (string-append initial))) (visited (list string) (list)) (so-far ""))
        :max max-steps
        :else (fail (format "no final state after {} steps; the last was `{current}`" max-steps))
        (let* ((result (briefed agent next input
                                (format "{so-far}The task is in the state `{current}`. Do that state's work, and report what happened.")))
               (report (record (task input) (report result)))
               (step (route current
                       (active (cast (tuple string string)
                                     (transition agent-name active report (splice (edges-from active edges))))) ...
                       (else (fail (format "`{current}` has no transitions")))))
               (walked (append visited (list current))))
          (emit "fsm-transition" (record (from current) (on (fst step)) (to (snd step))))
          (if (contains? (list (splice (map string-append finals))) (snd step))
              (record (state (snd step)) (answer result) (path (append walked (list (snd step)))))
              (recur (snd step) walked (format "{so-far}In `{current}` you reported: {result}\n"))))))))
