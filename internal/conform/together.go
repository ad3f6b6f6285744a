package conform

import "os"

// togetherCheck is only for a target with a witness, since no other can notice that a whole machine was restored.
var togetherCheck = check{"X8", GroupFurther, "roll back the head and the data together", atRest(false, func(s *scratch, seeded []Record) error {
	return steps(
		func() error { return os.CopyFS(s.dir("trust-copy"), os.DirFS(s.dir("trust"))) },
		func() error { return rollBack(appendOne)(s, seeded) },
		func() error { return os.RemoveAll(s.dir("trust")) },
		func() error { return os.CopyFS(s.dir("trust"), os.DirFS(s.dir("trust-copy"))) },
	)
})}
