;; Moves values between its own memory and a circuit's shared buffer, since a call from Python for each word would take
;; longer than the circuit does. A value is eight words.
(module
  (import "circuit" "readSharedRWMemory" (func $read (param i32) (result i32)))
  (import "circuit" "writeSharedRWMemory" (func $write (param i32 i32)))
  (import "circuit" "setInputSignal" (func $setInputSignal (param i32 i32 i32)))
  (import "circuit" "getWitness" (func $getWitness (param i32)))
  (memory (export "values") 1)

  ;; Gives the first $count values, of which there is at least one, to the input whose name has this hash.
  (func (export "set") (param $high i32) (param $low i32) (param $count i32) (local $i i32) (local $word i32)
    (loop $values
      (loop $words
        (call $write (i32.and (local.get $word) (i32.const 7)) (i32.load (i32.shl (local.get $word) (i32.const 2))))
        (br_if $words (i32.and (local.tee $word (i32.add (local.get $word) (i32.const 1))) (i32.const 7))))
      (call $setInputSignal (local.get $high) (local.get $low) (local.get $i))
      (br_if $values (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $count)))))

  ;; Fills the first $count values, of which there is at least one, from the witness.
  (func (export "get") (param $count i32) (local $i i32) (local $word i32)
    (loop $values
      (call $getWitness (local.get $i))
      (loop $words
        (i32.store (i32.shl (local.get $word) (i32.const 2)) (call $read (i32.and (local.get $word) (i32.const 7))))
        (br_if $words (i32.and (local.tee $word (i32.add (local.get $word) (i32.const 1))) (i32.const 7))))
      (br_if $values (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $count))))))
