"""What a driver's back end would make of the optimised IR: instructions, their order and registers."""
