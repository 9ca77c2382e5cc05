//go:build !amd64 || purego

package spiking

var deliverUntilOverflow, consumeHazards, takeHeunSteps, takeAffineSteps = deliverUntilOverflowGo, consumeHazardsGo, takeHeunStepsGo, takeAffineStepsGo

func prefetch(*float64, *thinningState, *int, *int32, *float32) {}
