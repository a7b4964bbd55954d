use std::io::Write;
use std::process::exit;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["--help"] => println!("other words"),
        ["same"] | ["port-accepts", _] => println!("done"),
        ["binary"] => std::io::stdout().write_all(b"\xff\0").unwrap(),
        ["child"] => println!("child"),
        ["refuse"] => {
            eprintln!("no");
            exit(1)
        }
        ["hang" | "terminal" | "endless" | "daemon" | "port-forgets"] => {}
        ["port-hangs"] => loop {
            std::hint::spin_loop();
        },
        ["port-panics"] => panic!("no"),
        ["port-warns"] => {
            eprintln!("warning");
            println!("done")
        }
        ["port-status"] => {
            println!("done");
            exit(3)
        }
        _ => exit(64),
    }
}
